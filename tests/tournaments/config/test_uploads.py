"""Uploads as students hand them in."""

import io
import json
import pickle
import shutil
import sys
import tarfile
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest

from envs.core.encoding import make_encoding
from envs.registry import make_game
from tournaments.cluster.job_bundle import Unpacked, pack
from tournaments.config.archives import Allowance, unpack
from tournaments.config.loading import load
from tournaments.play.chunks import spans
from tournaments.play.executors import Job
from tournaments.play.state import RunState

CALLER = "class Bot:\n    def act(self, view):\n        return 0\n"
HELPED = "import odds\nopen('table.txt').close()\n" + CALLER
KEYS = {"game": "poker", "hands": 2, "match_length": 1, "rules": {"seats": 2}, "seed": 2**50}


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(files, **members):
    with tarfile.open(fileobj=(content := io.BytesIO()), mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            for key, value in members.items():
                setattr(member, key, value)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


@pytest.fixture
def hand_in(write):
    def put(files, /, **entry):
        for name, content in files.items():
            content = content.encode() if isinstance(content, str) else content
            write(f"class/{name}", "").write_bytes(content)
        agents = [{"folder": "class", **entry}, "always-call"]
        return write("c.yaml", KEYS | {"agents": agents})

    return put


WHOLE = {"bot.py": HELPED, "odds.py": "", "table.txt": ""}
DOWNLOAD = {
    "ada_11_501_bot.py.txt": CALLER,
    "bo_12_502_bot.tar.gz": tarred({f"./mine/{name}": text for name, text in WHOLE.items()}),
    "cy_13_503_bot": CALLER,
    "di_14_504_bot.py": "an old version",
    "di_LATE_14_604_bot-1.py": HELPED,
    "di_14_505_odds.py": "",
    "di_14_506_table-1.txt": "",
    "Ed Li_1002_assignsubmission_file/mybot/bot.py": CALLER,
    "Fay_1003_assignsubmission_file/final.zip": zipped(
        {"a\\b\\inner.zip": zipped(WHOLE), "__MACOSX/._bot.py": "?"}
    ),
    "gus.zip": zipped({"report.pdf": "", "src/bot.py": CALLER, "src/old/bot.py": CALLER}),
    "hal_15_507_bot.docx": "?",
    "ivy.rar": "?",
}


@pytest.mark.parametrize("is_zipped", [False, True])
def test_every_upload_of_a_download_plays_or_is_listed(hand_in, result_of, is_zipped):
    if is_zipped:
        Path("all.zip").write_bytes(zipped(DOWNLOAD))
    config = hand_in({}, folder="all.zip") if is_zipped else hand_in(DOWNLOAD)
    result = result_of("run", config, "--hands", 56, "--workers", 1, "--out", "kept")
    names = {"ada", "bo", "cy", "di", "Ed Li", "Fay", "gus", "always-call"}
    assert {row["name"]: row["faults"] for row in result["standings"]} == dict.fromkeys(names, 0)
    left_out = [Path(each["file"]).name for each in result["details"]["not_entered"]]
    assert left_out == ["di_14_504_bot.py", "hal_15_507_bot.docx", "ivy.rar"]
    assert result_of("resume", "kept")["standings"] == result["standings"]
    tournament = load(config, {"hands": 56})
    chunk, bundle = RunState(tournament).chunk(next(spans(tournament))), pack(Job(tournament))
    shutil.rmtree("class", ignore_errors=True)
    wanted = [True]
    played = pickle.loads(Unpacked(bundle).play(pickle.dumps(chunk), lambda: bool(wanted)))
    wanted.clear()
    assert not played.first_faults and played.tally.sums["answers"][:7].all()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"bot.py": CALLER, "../../out.py": ""}), "would lie outside its folder"),
        (zipped({"bot.py": CALLER, "C:\\out.py": ""}), "would lie outside its folder"),
        (tarred({"/out.py": CALLER}), "would lie outside its folder"),
        (tarred({"bot.py": ""}, type=tarfile.SYMTYPE, linkname="../c.yaml"), "is a link"),
        (zipped({"a/" * 50 + "bot.py": ""}), "more than 32 folders deep"),
        (zipped({"a": "", "a/b": ""}), "cannot be unpacked"),
        (zipped(WHOLE)[:-30], "cannot be unpacked"),
        (b"", "cannot be unpacked"),
        (zipped({"b" * 254: CALLER}), "cannot be stored"),
        (zipped({f"v{n}.py": CALLER for n in range(11)}), "holds 11 bots"),
    ],
    ids=range(10),
)
def test_a_bad_archive_disqualifies_that_entrant_alone(hand_in, result_of, content, cause):
    result = result_of("run", hand_in({"ada.py": CALLER, "bo.zip": content}), "--hands", 12)
    (fault,) = result["details"]["faults"]
    assert (result["details"]["disqualified"], cause in fault["first"]) == (["bo"], True)


def own_files(config):
    """By entrant, the names of the files that it gets."""
    entered = (each for each in load(config).entrants if each.submission)
    return {each.name: {file.name for file in each.submission.upload.files} for each in entered}


def test_no_name_or_source_stops_the_others(hand_in):
    files = dict.fromkeys([" .py", "bo.py", "bo/bot.py", "bo 1.py"], CALLER) | {"cy_1_2_..": ""}
    files["di.py"] = f"class Deep({'a.' * 900}b): ...\n"
    files["ed.py"] = f"import di\n{CALLER}"
    assert own_files(hand_in(files)).keys() == {"unnamed", "bo 1", "bo 2", "bo 3", "cy", "ed"}


def test_files_get_their_own_names_again(hand_in):
    """As from macOS, from Moodle without folders, and from Canvas after a second upload."""
    from_mac = zipped({"bot.py": CALLER, "cafe___.txt": ""}).replace(b"___", "\u0301_".encode())
    files = {"ada.zip": from_mac, "cy_1_2_bot.yaml": "{type: process, command: [node, bot.js]}"}
    files |= {"cy_1_3_bot.js": "old", "cy_1_9_bot-1.js": "new"}
    files |= {f"Bo Li_7_assignsubmission_file_{name}": text for name, text in WHOLE.items()}
    config = hand_in(files)
    assert own_files(config) == {
        "ada": {"bot.py", "caf\u00e9_.txt"},
        "Bo Li": {*WHOLE},
        "cy": {"bot.yaml", "bot.js"},
    }
    (cy,) = (each for each in load(config).entrants if each.name == "cy")
    assert cy.agent.script().read_text() == "new"


def test_naming_a_rival_neither_reads_it_nor_takes_it_out(hand_in, write):
    write("skeleton.py", CALLER)
    files = {"ada.py": "from skeleton import Bot as Base\nclass Mine(Base): ...", "bo.py": "oops("}
    files |= {"cy/bot.yml": "{type: process, command: [python, main.py]}", "cy/main.py": ""}
    files |= {"di.py": f"import ada, bo, cy.main\n{CALLER}", "ed.onnx_data": ""}
    files["ed.onnx"] = b"\n\x08location\x12\x0acy/main.py\n\x08location\x12\x0ced.onnx_data"
    assert own_files(hand_in(files, files="skeleton.py")) == {
        **{name: {f"{name}.py"} for name in ("ada", "bo", "di")},
        "cy": {"bot.yaml", "main.py"},
        "ed": {"ed.onnx", "ed.onnx_data"},
    }


@pytest.mark.parametrize("length", [80, 91])
@pytest.mark.parametrize("ending", ["_1002_assignsubmission_file/bot.py", "_LATE_1002_501_bot.py"])
def test_a_long_name_loses_the_students_number_too(hand_in, length, ending):
    student = ("Ana Maria_" * 12)[: length - 1] + "z"
    name, _ = load(hand_in({student + ending: CALLER})).names
    assert student.startswith(name) and len(name) > 50


def test_a_network_that_is_more_than_layers_plays_in_the_sandbox(hand_in, result_of):
    encoding, helper = make_encoding(make_game("poker", {"seats": 2}), {}), onnx.helper
    number, rows = onnx.TensorProto.FLOAT, np.zeros((encoding.size, len(encoding.choices)), "f4")

    def network(*nodes, **numbers):
        ends = zip(("x", "logits"), rows.shape, strict=True)
        ends = ([helper.make_tensor_value_info(name, number, ["n", size])] for name, size in ends)
        numbers = [onnx.numpy_helper.from_array(each, name) for name, each in numbers.items()]
        graph, opsets = helper.make_graph(nodes, "g", *ends, numbers), [helper.make_opsetid("", 17)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets).SerializeToString()

    value = helper.make_tensor_value_info
    given = [value("turn", onnx.TensorProto.INT64, []), value("on", onnx.TensorProto.BOOL, [])]
    steps = [helper.make_node("Identity", ["on"], ["still"]), helper.make_node("Neg", ["a"], ["b"])]
    taken = [value("still", onnx.TensorProto.BOOL, []), value("b", number, None)]
    body = helper.make_graph(steps, "body", [*given, value("a", number, None)], taken)
    loop = helper.make_node("Loop", ["", "yes", "x"], ["y"], body=body)
    files = {
        "bo.onnx": network(helper.make_node("MatMul", ["x", "w"], ["logits"]), w=rows),
        "cy.onnx": network(
            loop, helper.make_node("Gemm", ["y", "w"], ["logits"]), w=rows, yes=np.array(True)
        ),
        "di.onnx": (Path(__file__).parents[2] / "release/format-1/poker.onnx").read_bytes(),
    }
    files["ed.onnx"] = files["cy.onnx"] + files["di.onnx"][-81:]  # which claims to be Gelt's
    files |= {"fay/run-1/policy.onnx": files["di.onnx"], "fay/run-2/policy.onnx": files["ed.onnx"]}
    entrants = load(hand_in(files)).entrants
    assert [each.name for each in entrants if each.is_sandboxed] == ["bo", "cy", "ed", "fay/run-2"]
    Path("class/di.onnx").unlink(), Path("class/ed.onnx").unlink(), shutil.rmtree("class/fay")
    hand_in({}, time_limit=3, time_bank=0)
    words = "--hands", 24, "--workers", 1, "--set", "match_length=4", "--set", "max_faults=1"
    (fault,) = result_of("run", "c.yaml", *words)["details"]["faults"]
    assert (fault["name"], "ran past its time_limit" in fault["first"]) == ("cy", True)


@pytest.mark.parametrize("pack", [zipped, tarred])
@pytest.mark.parametrize(
    ("files", "cause"), [({"a": "0" * 2**21}, "1 MB"), (dict.fromkeys("abcd", ""), "3 files")]
)
def test_an_archive_stops_at_its_limits(tmp_path, pack, files, cause):
    (archive := tmp_path / "a.zip").write_bytes(pack(files))
    with pytest.raises(ValueError, match=f"more than the limit of {cause}"):
        unpack(archive, tmp_path / "out", Allowance(1, 3))
    assert not any(each.stat().st_size for each in tmp_path.glob("out/*"))


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("{type: champion}", '"champion" is built into Gelt'),
        ("{type: champion-2}", '"champion-2" is built into Gelt'),
        ("{name: Always_Call}", '"always-call" is built into Gelt'),
        ("", 'needs a "type". A submission is of type python'),
        ("{type: c++}", "Choose from: python, process, scripted, model."),
        ("{type: llm, model: any}", "is a language model"),
        ("{type: python, class: ../ada.py}", "lies outside"),
        ("{type: python, class: 'agents.baselines:RandomAgent'}", "is no file in"),
        ("{type: python, class: link.py}", "lies outside"),
        ("{type: model, path: ../net.onnx}", "lies outside"),
        ("{type: process, command: [python, ../ada.py]}", "lies outside"),
        ("{type: process, command: [python], files: [../../c.yaml]}", "lies outside"),
        ("{type: acpc, command: [./player]}", "needs a socket"),
    ],
)
def test_an_entry_file_names_only_its_own_work(hand_in, command, tmp_path, entry, cause):
    hand_in({"ada.py": CALLER, "bo/bot.yaml": entry})
    (tmp_path / "class/bo/link.py").symlink_to("../ada.py")
    done = command("check", "class/bo")
    assert (done.returncode, cause in done.stdout) == (3, True), done


def test_an_entry_file_cannot_raise_its_own_limits(hand_in):
    entry = "{type: python, class: bot.py, time_limit: 99, log: ../../c.yaml}"
    (bo, _) = load(hand_in({"bo/bot.yaml": entry, "bo/bot.py": CALLER})).entrants
    assert (bo.agent.options.time_limit, bo.agent.options.log) == (1, None)


def test_a_helper_is_shared_and_a_rival_is_not(hand_in, result_of):
    files = {"odds.py": "class Table: ...", "lib/sizes.py": "", "_model_answer.py": CALLER}
    files |= {
        "fay_1_2_bot.py": CALLER,
        "fay_1_3_plan.py": "",
        "gus.py": f"import fay_1_3_plan\n{CALLER}",
    }
    files |= {"ada.py": "import odds, lib.sizes\n" + CALLER, "bo/bot.py": CALLER, "bo/plan.py": ""}
    for name, rival in {"cy": "ada", "di": "bo.plan", "ed": "_model_answer"}.items():
        files[f"{name}.py"] = f"import {rival}\n{CALLER}"
    result = result_of("run", hand_in(files), "--hands", 56, "--workers", 1)
    assert set(result["details"]["disqualified"]) == {"cy", "di", "ed", "gus"}
    assert len(result["standings"]) == 8


@pytest.mark.parametrize("trusted", [False, True])
def test_a_build_runs_once_for_each_version(hand_in, command, tmp_path, trusted):
    build = "import time; open('made.py', 'w').write(f'STAMP = {time.time_ns()}')"
    entry = json.dumps({"type": "python", "class": "bot.py", "build": ["python", "-c", build]})
    bot = "import made\nraise KeyError(made.STAMP)\n"
    stamps = []
    for version in (1, 1, 2):
        hand_in({"bo/bot.yaml": entry, "bo/bot.py": f"{bot}# {version}"}, trusted=trusted)
        told = command("check", "class/bo", "--config", "c.yaml").stdout
        stamps.append(int(told.partition("KeyError: ")[2].split()[0]))
    assert stamps[0] == stamps[1] != stamps[2] and not Path("class/bo/made.py").exists()


@pytest.mark.parametrize(
    ("build", "words"),
    [
        ("[g++, bot.cpp]", "bot.cpp:1:14: error"),
        ("[sleep, 99]", "ran past its build_limit of 2 s"),
        ("[no-such-compiler]", "is not installed"),
        (
            "[python, -c, 'from os import *; [mkdir(n:=str(0)) or chdir(n) for _ in range(1500)]']",
            # From 3.12, os.walk takes any depth, so only the missing program is a fault.
            "could not be built" if sys.version_info < (3, 12) else "./a.out",
        ),
    ],
)
def test_a_failed_build_is_on_that_entrants_page(hand_in, command, build, words):
    entry = f"{{type: process, command: [./a.out], build: {build}}}"
    files = {"bo/bot.yaml": entry, "bo/bot.cpp": "int main() { oops; }", "ada.py": CALLER}
    hand_in(files, build_limit=2 if "sleep" in build else 120)
    done = command("run", "c.yaml", "--season", "s", "--hands", 12, "--workers", 1)
    assert (done.returncode, "bo (disqualified)" in done.stdout) == (0, True)
    pages = Path("s").rglob("*.html")
    assert [page.parent.name for page in pages if words in page.read_text("utf-8")] == ["bo"]


def test_the_starters_play_one_strategy_in_three_languages(command, write):
    told = set()
    write("c.yaml", KEYS | {"match_length": 500, "agents": [{"folder": "elsewhere"}]})
    for language in ("cpp", "java", "javascript"):
        assert command("init", f"{language}/bot", "--language", language).returncode == 0
        upload = shutil.make_archive(f"{language}/bot", "zip", language, "bot")
        done = command("check", upload, "--config", "c.yaml", "--seed", 1)
        assert (done.returncode, "bot played 500 hands" in done.stdout) == (0, True), done.stdout
        told.add(done.stdout)
    assert len(told) == 1


@pytest.mark.parametrize(
    "weakness",
    [
        "view.street == 'river'",
        "view.to_call == view.stack",
        "view.to_call % 25",
        "self.hands > 99",
    ],
)
def test_check_meets_what_a_competition_would(write, command, weakness):
    source = f"""
        class Bot:
            hands = 0

            def observe(self, outcome):
                self.hands += 1

            def act(self, view):
                return 1 / 0 if {weakness} else 0
    """
    write("bot.py", source)
    write("c.yaml", KEYS | {"match_length": 200, "agents": [{"folder": "elsewhere"}]})
    done = command("check", "bot.py", "--config", "c.yaml", "--seed", 1)
    assert (done.returncode, 'File "bot.py", line 9' in done.stdout) == (3, True), done


def test_check_forecasts_the_intervals_of_the_round(hand_in, command, result_of):
    raiser = "class Bot:\n    act = lambda self, view: view.raise_pot(1) * (view.random() < %s)\n"
    hand_in({f"b{n}.py": raiser % (n / 10) for n in (1, 2, 3)})
    words = "c.yaml", "--season", "s", "--hands", 3600, "--set", "match_length=300"
    told = " ".join(command("check", *words).stdout.split())
    forecast = float(told.partition("within about ±")[2].split()[0].replace(",", ""))
    rows = result_of("run", *words, "--workers", 1)["standings"]
    widths = sorted(row["high"] - row["score"] for row in rows)
    assert widths[1] / 2 < forecast < 2 * widths[2] and "A whole round would take about" in told


def test_a_broken_upload_stops_no_plain_run_unless_the_config_says_so(hand_in, command):
    hand_in({"ada.py": CALLER, "bo.py": CALLER.replace("0", "1 // 0")})
    words = "run", "c.yaml", "--hands", 4, "--workers", 1
    assert "bo (disqualified)" in command(*words).stdout
    assert command(*words, "--set", "on_fault=stop").returncode == 1
