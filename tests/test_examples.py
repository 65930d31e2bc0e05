import re
import runpy
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[1] / "examples"


def run_example(name, monkeypatch, capsys, *words):
    monkeypatch.setattr(sys, "argv", [name, *map(str, words)])
    runpy.run_path(str(EXAMPLES / name))
    return capsys.readouterr().out


def test_the_self_play_example_learns_and_draws_its_curve(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "curve.png"
    printed = run_example("self_play.py", monkeypatch, capsys, "--rounds", 50, "--out", picture)
    first, *_, last = re.findall(r"\((\S+) to (\S+)\)", printed)
    assert float(last[0]) > float(first[1])
    assert picture.read_bytes().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error:.*raise_sizes")
def test_the_clone_comes_near_the_champion(monkeypatch, capsys):
    printed = run_example("clone.py", monkeypatch, capsys, 40)
    assert float(re.search(r"wins (\S+) bb/100", printed)[1].replace(",", "")) < 150


def test_psro_makes_the_mixture_harder_to_exploit(tmp_path, monkeypatch, capsys):
    printed = run_example("psro.py", monkeypatch, capsys, "--rounds", 3, "--out", tmp_path)
    first, *_, last = map(float, re.findall(r": (\S+) chips", printed))
    assert first == pytest.approx(2.374, abs=1e-3) and last < 2.2
