"""Every example in the manual runs, page by page, in a folder like a user's.

A block whose first line is a comment with a file's name is saved under that name. Python blocks run
in one namespace, YAML configs are loaded, and Gelt's commands are run on few episodes. Each
command must say something and write the files that it names. A text block is sample output, and is
checked, when its fence goes on with the command, or with `printed` for the Python block before it.
"""

import importlib
import itertools
import re
import shlex
import shutil
from pathlib import Path

import pytest

from tournaments.cli.parser import COMMANDS
from tournaments.config.loading import load_variants
from tournaments.config.yaml_file import read_yaml

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
COMMAND = re.compile(r"^(?:python -m tournaments|gelt) ((?:.*\\\n)*.*)", re.M)
OUTPUT_FLAGS = ("--json", "--csv", "--report", "--history", "--out")
SHORTER = {
    "run": ["--episodes", 120],
    "resume": ["--episodes", 240],
    "compare": ["--episodes", 1200],
    "review": ["--episodes", 24, "--set", "rollouts=4"],
    "train": ["--steps", 4096, "--set", "evaluate.episodes=200"],
}


def blocks(page):
    return re.findall(r"^```(\w+) ?([^\n]*)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, command, tmp_path, monkeypatch, capfd):
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {"__name__": "__main__"}
    for language, source, text in blocks(page):
        if named := re.match(r"(?:#|//) ([\w/-]+\.\w+)\n", text):
            Path(named[1]).parent.mkdir(parents=True, exist_ok=True)
            # A season plays whole matches, however few episodes it is asked for.
            short = text.replace("match_length: 500", "match_length: 100")
            Path(named[1]).write_text(short, "utf-8")
        if language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        elif language == "yaml" and re.search("^agents:", text, re.M) and "game:" in text:
            load_variants(named[1] if named else read_yaml(text, page.name).data)
        elif language == "sh":
            for line in COMMAND.findall(text):
                words = shlex.split(line.replace("\\\n", ""), comments=True)
                done = command(*words, *SHORTER.get(words[0], ()))
                assert done.returncode in ({0, 3} if "--require-" in line else {0}), done
                assert (done.stdout + done.stderr).strip()
                for flag, target in itertools.pairwise(words):
                    if flag in OUTPUT_FLAGS and target != "-":
                        assert Path(target).stat().st_size
        elif source:
            is_printed = source == "printed"
            output = capfd.readouterr().out if is_printed else command(*shlex.split(source)).stdout
            printed = [line.split() for line in output.splitlines()]
            assert [
                line for line in text.splitlines() if line and line.split() not in printed
            ] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_api_page_lists_every_public_name_and_command():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    files = [
        file
        for package in ("envs", "agents", "tournaments")
        for file in ROOT.glob(f"{package}/**/*.py")
    ]
    public = [file for file in files if "__all__" in file.read_text("utf-8")]
    for module in (".".join(file.parent.relative_to(ROOT).parts) for file in public):
        (row,) = re.findall(rf"^\| `{module}` \|(.*)", page, re.M)
        assert set(re.findall(r"`(\w+)", row)) == set(importlib.import_module(module).__all__)
    assert all(f"`{name}`" in page for group in COMMANDS.values() for name in group)
