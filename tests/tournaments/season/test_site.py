import html
import json
import re
from pathlib import Path

import pytest

HOSTILE = "../</script><img src=x onerror=alert(1)>"
CRASHES = """
class Bot:
    def act(self, view):
        return 0 if view.random() > 0.01 else {}["SECRET_PLAN"]
"""
FAILS_IN_GELT = """
from envs.poker import situation

class Bot:
    def act(self, view):
        situation(hole="zz")
"""
FOLDS_LATE = """
class Bot:
    def act(self, view):
        return -1 if view.to_call and len(view.board) == 5 else 0
"""


@pytest.fixture
def pages(play, submit, write, configure):
    """The texts of the second round's pages, by file name."""
    write("bots/eve.py", CRASHES)
    named = [{"name": name, "type": "tight-aggressive"} for name in (HOSTILE, "index", "ADA")]
    configure(seed=987654321, hands=2800, agents=[{"folder": "bots"}, *named])
    first = play()
    submit("bo", 0.95)
    write("bots/fay.py", FOLDS_LATE)
    Path("bots/di.py").unlink()
    ranks = [{row["name"]: row["rank"] for row in each["standings"]} for each in (first, play())]
    return {file.name: file.read_text("utf-8") for file in Path("s/site").iterdir()}, *ranks


def test_a_page_shows_nothing_of_the_others(pages, tmp_path):
    texts, _, ranks = pages
    assert len(texts) == len(ranks) + 1 and all(re.fullmatch(r"[a-z0-9-]+\.html", n) for n in texts)
    assert [name[:4] for name, text in texts.items() if "SECRET_PLAN" in text] == ["eve-"]
    hidden = 0
    for name, text in texts.items():
        assert "987654321" not in text and str(tmp_path) not in text and "<img" not in text
        replays = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["replays"]
        assert len({each["agent"] for each in replays}) == (name != "index.html")
        for replay in replays:
            other, is_shown, frame = 1 - replay["agents"].index(replay["agent"]), False, {}
            for changes in replay["frames"]:
                frame |= changes
                is_shown |= frame["seat"] == other and frame["text"].startswith("shows")
                assert (frame["holes"][other] != ["??", "??"]) == is_shown
            hidden += not is_shown
            assert "deal" not in replay
    assert hidden


def test_no_page_names_a_folder_of_the_organiser(play, write, configure, command, tmp_path):
    """The config lies apart from the bots, and one fails inside Gelt and Python's own library."""
    write("bots/eve.py", FAILS_IN_GELT)
    write("bots/fay/bot.yaml", {"type": "python", "class": "missing.py"})
    write("bots/late.ipynb", "")
    config = configure(agents=[{"folder": str(tmp_path / "bots")}], max_faults=5)
    write("configs/class.yaml", config.read_text())
    command("run", "configs/class.yaml", "--season", "s", "--workers", 1)
    text = html.unescape("".join(page.read_text("utf-8") for page in Path("s/site").iterdir()))
    assert str(tmp_path) not in text and ">late.ipynb was not entered" in text
    files = {Path(each).as_posix() for each in re.findall('File "(.*?)"', text)}
    assert {"eve.py", "contextlib.py", "envs/poker/analysis/situations.py"} <= files
    assert not any(Path(each).is_absolute() for each in files)
    results = next(Path("s/site").glob("eve-*")).read_text("utf-8").partition('id="results"')[2]
    assert "?</td>" not in results, "nothing is in doubt about a disqualified entrant"


def test_the_site_works_offline_and_on_a_phone(pages, browser):
    _, before, ranks = pages
    for width in (1200, 360):
        page = browser.new_page(viewport={"width": width, "height": 800})
        problems, requests = [], []
        page.on("console", problems.append)
        page.on("pageerror", problems.append)
        page.on("request", requests.append)
        page.goto(Path("s/site/index.html").resolve().as_uri())
        assert page.locator("#standings a").all_inner_texts() == list(ranks)
        risen = [before[name] - rank if name in before else None for name, rank in ranks.items()]
        words = {None: "new", 0: "="}
        moves = [words.get(n) or f"{'▲' if n > 0 else '▼'} {abs(n)}" for n in risen]
        assert page.locator(".move").all_inner_texts() == moves and any(risen)
        assert page.locator(".heat td.up, .heat td.down").count() == 8 * 7
        assert "di (withdrawn)" in page.inner_text("#history")
        assert page.evaluate("document.documentElement.scrollWidth") == width

        page.get_by_role("link", name=HOSTILE).click()
        assert page.inner_text("h1").startswith(f"{HOSTILE} is ")
        assert page.locator("#results tbody tr").count() == 7
        assert page.locator(".card.hidden").count() == 2
        page.click("#last")
        assert page.inner_text("#line").startswith(f"Result: {HOSTILE} wins")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.get_by_role("link", name="Back to the leaderboard").click()
        page.get_by_role("link", name="eve").click()
        assert "KeyError" in page.inner_text("#faults")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert not problems and all(each.url.startswith("file:") for each in requests)


def test_the_leaderboard_tells_of_the_round_and_not_of_the_latest_command(play):
    play()
    first = Path("s/site/index.html").read_text("utf-8")
    assert play()["details"]["season"]["played_episodes"] == 0
    assert Path("s/site/index.html").read_text("utf-8") == first
    assert "Round 1: 1,200 hands played, 0 reused." in first
