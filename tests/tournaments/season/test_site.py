import html
import json
import re
import shutil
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


def published():
    return [file.name for file in Path("s/site").rglob("*")]


def leaderboard():
    return Path("s/site/index.html").read_text("utf-8")


@pytest.fixture
def pages(play, submit, write, configure):
    """The texts of the second round's pages, by their folder's name."""
    write("bots/eve.py", CRASHES)
    named = [{"name": name, "type": "tight-aggressive"} for name in (HOSTILE, "index", "ADA")]
    configure(seed=987654321, hands=2800, agents=[{"folder": "bots", "trusted": True}, *named])
    first = play()
    submit("bo", 0.95)
    write("bots/fay.py", FOLDS_LATE)
    Path("bots/di.py").unlink()
    ranks = [{row["name"]: row["rank"] for row in each["standings"]} for each in (first, play())]
    return {file.parent.name: file.read_text("utf-8") for file in Path("s").rglob("*.html")}, *ranks


def test_a_page_shows_nothing_of_the_others(pages, tmp_path):
    texts, _, ranks = pages
    assert published() == ["index.html"] and len(texts) == len([*ranks, "di", "site"])
    assert {"ada", "bo", "eve", "index"} < texts.keys() and all(
        re.fullmatch(r"[a-z0-9-]+", n) for n in texts
    )
    assert [name for name, text in texts.items() if "SECRET_PLAN" in text] == ["eve"]
    assert [name for name, text in texts.items() if "Starting hands" not in text] == ["site"]
    hidden = 0
    for name, text in texts.items():
        assert "987654321" not in text and str(tmp_path) not in text and "<img" not in text
        replays = json.loads(re.search(r'id="data">(.*?)</script>', text)[1])["replays"]
        assert len({each["agent"] for each in replays}) == (name != "site")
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
    text = html.unescape("".join(page.read_text("utf-8") for page in Path("s").rglob("*.html")))
    assert str(tmp_path) not in text and ">late.ipynb was not entered" in text
    files = {Path(each).as_posix() for each in re.findall('File "(.*?)"', text)}
    assert {"eve.py", "contextlib.py", "envs/poker/analysis/setups.py"} <= files
    assert not any(Path(each).is_absolute() for each in files)
    results = Path("s/private/eve/index.html").read_text("utf-8").partition('id="results"')[2]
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
        assert page.locator("a").count() == 0
        risen = [before[name] - rank if name in before else None for name, rank in ranks.items()]
        words = {None: "new", 0: "="}
        moves = [words.get(n) or f"{'▲' if n > 0 else '▼'} {abs(n)}" for n in risen]
        assert page.locator(".move").all_inner_texts() == moves and any(risen)
        assert page.locator(".heat td.up, .heat td.down").count() == 8 * 7
        assert "di (withdrawn)" in page.inner_text("#history")
        assert page.evaluate("document.documentElement.scrollWidth") == width

        page.goto(next(Path("s/private").resolve().glob("script*/index.html")).as_uri())
        assert page.inner_text("h1").startswith(f"{HOSTILE} is ")
        assert page.locator("#results tbody tr").count() == 7
        assert page.locator(".card.hidden").count() == 2
        page.click("#last")
        assert page.inner_text("#line").startswith(f"Result: {HOSTILE} wins")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        page.goto(Path("s/private/eve/index.html").resolve().as_uri())
        assert "KeyError" in page.inner_text("#faults")
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert not problems and all(each.url.startswith("file:") for each in requests)


def test_the_leaderboard_tells_of_the_round_and_not_of_the_latest_command(play):
    play()
    first = Path("s/site/index.html").read_text("utf-8")
    assert play()["details"]["season"]["played_episodes"] == 0
    assert Path("s/site/index.html").read_text("utf-8") == first
    assert "Round 1: 1,200 hands played, 0 reused." in first


def test_only_the_organiser_is_told_of_copies(play, submit, command):
    submit("eve", 0.1)
    told = command("run", "class.yaml", "--season", "s", "--workers", 1, "--hands", 4000).stdout
    assert "ada and eve have the same files" in told
    for page in Path("s").rglob("*.html"):
        assert not re.search("same files|identically", page.read_text("utf-8"))


@pytest.mark.parametrize("flag", ["--json", "--report", "--history"])
def test_no_other_output_goes_into_the_site(play, command, flag):
    play("--hands", 12)
    done = command("run", "class.yaml", "--season", "s", flag, "s/site/all.txt")
    assert (done.returncode, "is for publishing" in done.stderr) == (2, True)
    assert command("report", "s", "--report", "s/site/all.html").returncode == 2
    assert published() == ["index.html"]


def test_a_download_gives_no_students_number_away(play, write):
    code = Path("bots/ada.py").read_text()
    files = "eve_77001_88001_bot.py", "Fay Ng_77002_assignsubmission_file/bot.py"
    for name in (*files, "li_77004_88004_bot.py", "li_LATE_77003_88003_s77003.py"):
        write(f"bots/{name}", code)
    write("bots/gus_77005_88005_bot.ipynb", "")
    play("--hands", 56)
    Path("bots/eve_77001_88001_bot.py").rename("bots/eve_LATE_77001_88009_bot-1.py")
    season = play("--hands", 56)["details"]["season"]
    assert (season["changed"], season["new"], season["withdrawn"]) == (["eve"], [], [])
    assert {"eve", "Fay Ng", "li 1", "li 2"} < {each.name for each in Path("s/private").iterdir()}
    assert "gus was not entered" in leaderboard() and not re.search(r"7700|8800", leaderboard())


@pytest.mark.parametrize("words", [("report", "s"), ("run", "class.yaml", "--season", "s")])
def test_an_old_season_keeps_its_entrants_and_loses_its_private_pages(command, result_of, words):
    """This folder stands for users' own: never write it again. It was ranked by the mean."""
    shutil.copytree(Path(__file__).with_name("format-1-download"), ".", dirs_exist_ok=True)
    stored = json.loads(Path("result.json").read_text())
    Path("s/site").mkdir()
    for name in ("index.html", "ada-77001-88001-bot-0123456789.html", "CNAME"):
        Path("s/site", name).write_text("Traceback")
    assert command(*words).returncode == 0
    assert sorted(published()) == ["CNAME", "index.html"]
    assert "cy (withdrawn)" in leaderboard() and not re.search("7700|8800", leaderboard())
    found = result_of("standings", "s")
    scores = {re.sub("_.*", "", row["name"]): row["score"] for row in stored["standings"]}
    assert {row["name"]: row["score"] for row in found["standings"]} == pytest.approx(scores)
    assert {each.name for each in Path("s/private").iterdir()} == scores.keys()
    if words[0] == "run":
        assert found["details"]["season"].items() >= {"played_episodes": 0, "new": []}.items()


def test_an_old_season_whose_folder_is_now_trusted_plays_nothing_again(result_of):
    shutil.copytree(Path(__file__).with_name("format-1-download"), ".", dirs_exist_ok=True)
    words = "run", "class.yaml", "--season", "s", "--set", "agents.0.trusted=true"
    played = [result_of(*words)["details"]["season"]["played_episodes"] for _ in range(2)]
    assert played == [0, 0]


def test_two_bots_in_one_folder_are_copies_only_if_their_own_files_are(play, submit):
    for name, share in {"a": 0.7, "b": 0.6}.items():
        submit(f"Fay_2_assignsubmission_file/{name}", share)
    assert play("--hands", 30)["details"]["same_files"] == [["Fay 2", "di"]]


def test_a_folder_gives_its_bots_a_match_time(play, write, configure):
    write("bots/eve.py", "class Bot:\n def act(self, view):\n  return int(view.time_left < 0)")
    Path("bots/ada.py").unlink(), Path("bots/bo.py").unlink(), Path("bots/cy.py").unlink()
    configure(agents=[{"folder": "bots", "match_time": 500}], hands=4)
    assert [row["faults"] for row in play()["standings"]] == [0, 0]


def test_a_student_keeps_one_name_whoever_joins_or_leaves(play, submit, command):
    def changes(*names):
        shutil.rmtree("bots")
        for name in names:
            submit(name, 0.5)
        season = play("--hands", 24)["details"]["season"]
        return season["new"], season["changed"], season["withdrawn"]

    bo, li, other_li = "Bo_7_assignsubmission_file/bot", "li_9_80_bot", "li_12_81_bot"
    changes(bo, li, other_li)
    assert changes(bo, li, other_li, "li_5_90_bot") == (["li 3"], [], [])
    assert changes(bo.replace("7", "8"), other_li) == ([], ["Bo"], ["li 1", "li 3"])
    assert changes("Bo_8_assignsubmission_file/bot", "li_3_95_bot") == (["li 4"], [], ["li 2"])
    submit("li 4", 0.1)
    assert "Rename the other entrant" in command("run", "class.yaml", "--season", "s").stderr
