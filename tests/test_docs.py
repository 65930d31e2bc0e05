"""Every example in the manual runs, page by page, in a folder like a user's.

A block whose first line is a comment with a file's name is saved under that name. Python blocks run
in one namespace, YAML configs are loaded, and Gelt's commands are run on few episodes. Each command
must say something and write the files that it names. A block whose fence is `text printed` holds
lines that the block before it prints, and that block's last command is then run at its full length.
A `console` block cannot run here, because it installs something or needs other machines.
"""

import importlib
import io
import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest

from benchmarks.stand_in import StandIn
from docs.generate import fill_in
from envs.inputs.settings import Settings
from tournaments.config.loading import load_variants
from tournaments.config.yaml_file import read_yaml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/**/*.md"))]
COMMAND = re.compile(r"^(?:python -m tournaments|gelt) ((?:.*\\\n)*.*)", re.M)
OUTPUT_FLAGS = ("--json", "--csv", "--report", "--history", "--out")
SHORTER = {
    "run": ["--episodes", 120],
    "resume": ["--episodes", 240],
    "compare": ["--episodes", 1200],
    "review": ["--episodes", 24, "--set", "rollouts=4"],
    "train": ["--steps", 4096, "--set", "evaluate.episodes=200"],
}


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def spaced(text):
    """Its words alone, since a page may wrap or align them otherwise."""
    return "".join(f" {word}" for word in text.split()) + " "


def blocks(page):
    return re.findall(r"^```(\S+) ?([^\n]*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def model_server(tmp_path, monkeypatch):
    monkeypatch.setattr("agents.hosts.llm.replies.cache_folder", lambda: tmp_path / "cache")
    with StandIn() as server:
        yield server


@pytest.fixture
def run_commands(command, monkeypatch):
    def run(text, is_shown):
        lines = COMMAND.findall(text)
        for line in lines:
            words = shlex.split(line.replace("\\\n", ""), comments=True)
            shorter = () if is_shown and line == lines[-1] else SHORTER.get(words[0], ())
            monkeypatch.setattr("sys.stdin", io.StringIO("quit\n"))  # for `play`
            done = command(*words, *shorter)
            assert done.returncode in ({0, 3} if "--require-" in line else {0}), done
            assert (done.stdout + done.stderr).strip()
            for flag, target in itertools.pairwise(words):
                if flag in OUTPUT_FLAGS and target != "-":
                    assert Path(target).stat().st_size
        return done.stdout if lines else ""

    return run


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_examples_run(page, run_commands, model_server, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.syspath_prepend(tmp_path)
    namespace, output = {"__name__": "__main__"}, ""
    for (language, kind, text), following in itertools.pairwise([*blocks(page), ("", "", "")]):
        if named := re.match(r"# ([\w/-]+\.\w+)\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            # A season plays whole matches, however few episodes it is asked for.
            saved = text.replace("match_length: 500", "match_length: 100")
            saved = saved.replace("http://localhost:8080/v1", model_server.url)
            Path(named[1]).write_text(saved, "utf-8")
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
            output = capfd.readouterr().out
        elif language == "yaml" and re.search("^agents:", text, re.M):
            load_variants(named[1] if named else read_yaml(text, page.name).data)
        elif language == "sh":
            output = run_commands(text, is_shown=following[1] == "printed")
        elif kind == "printed":
            for line in text.splitlines():
                assert spaced(line) in spaced(output), output


def test_the_tutorial_quotes_the_starter_bot():
    quoted = next(text for _, _, text in blocks(ROOT / "docs/tutorial.md") if "def act" in text)
    starter = (ROOT / "tournaments/starter/my_bot.py").read_text("utf-8")
    assert spaced(quoted) in spaced(starter)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere_in_a_clone(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_key_and_option_has_a_description():
    manual = "".join(fill_in(page.read_text("utf-8")) for page in PAGES)
    for term in ("--require-better", "stop.precision", "mmd.magnet", "price.input", "shin"):
        assert f"- **`{term}`**: " in manual


@pytest.mark.parametrize("page", PAGES[2:], ids=name_of)
def test_what_is_for_the_build_alone_is_hidden_in_markdown_and_shown_in_the_site(page):
    text = page.read_text("utf-8")
    assert "```{" not in re.sub("<!--.*?-->", "", text, flags=re.S)
    assert not re.search("<!--|-->|^> ", fill_in(text), re.M)


class Undescribed(Settings):
    depth: int = 3


def test_a_key_without_a_description_fails_the_build():
    with pytest.raises(ValueError, match="Undescribed: depth has no description"):
        fill_in(f"```{{keys}}\n{__name__}:Undescribed\n```")


def test_the_api_page_has_every_public_name():
    page = (ROOT / "docs/reference/api.md").read_text("utf-8")
    for package in ("envs", "agents", "tournaments"):
        for file in ROOT.glob(f"{package}/**/__init__.py"):
            if "__all__" in file.read_text("utf-8"):
                module = importlib.import_module(".".join(file.parent.relative_to(ROOT).parts))
                assert f".. automodule:: {module.__name__}\n" in page
                for name in module.__all__:
                    value = getattr(module, name)
                    is_told = f"`{name}`" in module.__doc__ or f".{name}`" in page
                    assert value.__doc__ if callable(value) else is_told, name
