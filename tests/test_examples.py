import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(name, monkeypatch, capsys, *words):
    monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
    return runpy.run_path(str(EXAMPLES / name)), capsys.readouterr().out


def test_the_self_play_example_learns_and_draws_its_curve(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "curve.png"
    _, printed = run_example("self_play.py", monkeypatch, capsys, "--rounds", 50, "--out", picture)
    first, *_, last = re.findall(r"\((\S+) to (\S+)\)", printed)
    assert float(last[0]) > float(first[1])
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error:.*raise_sizes")
def test_the_clone_comes_near_the_champion(monkeypatch, capsys):
    _, printed = run_example("clone.py", monkeypatch, capsys, 40)
    assert float(re.search(r"wins (\S+) bb/100", printed)[1].replace(",", "")) < 150


def test_a_round_of_psro_mixes_in_a_reply_that_beats_the_population(tmp_path, monkeypatch, capsys):
    """Uniform play can be exploited for 2.374. The figure falls only over many rounds."""
    words = "--rounds", 1, "--steps", 20_000, "--out", tmp_path
    made, printed = run_example("psro.py", monkeypatch, capsys, *words)
    first, last = map(float, re.findall(r": (\S+) chips", printed))
    assert first == pytest.approx(2.374, abs=1e-3) and last != first
    assert [row.name for row in made["standings"]] == ["reply-1", "random"]
    assert made["shares"] == pytest.approx([0.8, 0.2])
