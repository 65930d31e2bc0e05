import re
import runpy
import sys
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_the_self_play_example_learns_and_draws_its_curve(tmp_path, monkeypatch, capsys):
    picture = tmp_path / "curve.png"
    monkeypatch.setattr(sys, "argv", ["self_play.py", "--rounds", "50", "--out", str(picture)])
    runpy.run_path(str(EXAMPLES / "self_play.py"))
    first, *_, last = re.findall(r"\((\S+) to (\S+)\)", capsys.readouterr().out)
    assert float(last[0]) > float(first[1])
    assert picture.read_bytes().startswith(b"\x89PNG")
