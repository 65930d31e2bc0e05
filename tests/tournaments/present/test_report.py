import json
import re
import shlex
import tomllib
from types import SimpleNamespace

import pytest

import tournaments
from tournaments.present.report import why_they_lose

HOSTILE = "</script><img src=x onerror=alert(1)>$$x$$"
GAMBLER = """
import random

class Gambler:
    def act(self, view):
        return random.choice([-1, 0, view.raise_pot(random.random())])
"""


def data_of(page):
    return json.loads(re.search(r'id="data">(.*?)</script>', page.read_text("utf-8"))[1])


def config(folder, **keys):
    (folder / "config.yaml").write_text(json.dumps({"game": "poker", "seed": 5, **keys}))
    return "config.yaml"


@pytest.mark.parametrize(
    ("game", "width", "scheme", "titles"),
    [
        ("poker", 1200, "light", {"Score by position", "Starting hands"}),
        ("dreidel", 360, "dark", {"Win rate by seat", "Game lengths", "Banks over time"}),
    ],
)
def test_the_page_works_offline(command, tmp_path, browser, game, width, scheme, titles):
    agents = [{"name": HOSTILE, "type": "random"}, "random", "random"]
    command("run", config(tmp_path, game=game, agents=agents, episodes=900), "--report", "r.html")
    page = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
    problems, requests = [], []
    page.on("console", lambda line: line.type in ("error", "warning") and problems.append(line))
    page.on("pageerror", problems.append)
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "r.html").as_uri())
    for chart in page.locator("[data-chart]").all():
        chart.locator(".chart").hover()
        assert re.search(r": -?\d", chart.locator(".readout").inner_text())
    common = {"Standings", "Head to head", "Playing styles", "Winnings over time, without luck"}
    assert titles | common <= set(page.locator("h2").all_inner_texts())
    assert page.locator(".grid div").count() == 3 * 169 * (game == "poker")
    assert page.evaluate("document.documentElement.scrollWidth") == width

    page.click("#next")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    page.click("#back")
    assert page.inner_text("#step").startswith("3 / ")
    page.keyboard.press("End")
    assert " win" in page.inner_text("#line")
    page.keyboard.press("n")
    assert page.inner_text("#step").startswith("1 / ")

    assert HOSTILE in page.inner_text("#log")
    assert page.locator("img").count() == 0
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [page.url]


@pytest.mark.parametrize("first", ["random", {"type": "python", "class": "bot.py:Gambler"}])
def test_the_replays_are_each_agents_biggest_hands_as_they_were_played(command, tmp_path, first):
    (tmp_path / "bot.py").write_text(GAMBLER)
    agents, rules = [first, "always-call", "tight-aggressive"], {"stack": "20bb..200bb"}
    file = config(tmp_path, agents=agents, rules=rules, hands=2400, match_length=2)
    command("run", file, "--report", "r.html", "--history", "r.phhs")
    played = tomllib.loads((tmp_path / "r.phhs").read_text()).values()
    hands = {(hand["_deal"], hand["_rotation"]): hand for hand in played}
    data = data_of(tmp_path / "r.html")

    def won(hand, name):
        seat = hand["players"].index(name)
        return hand["finishing_stacks"][seat] - hand["starting_stacks"][seat]

    for agent, name in enumerate(data["names"]):
        results = sorted(won(hand, name) for hand in played)
        replays = [replay for replay in data["replays"] if replay["agent"] == agent]
        shown = [hands[replay["deal"], replay["rotation"]] for replay in replays]
        assert sorted(won(hand, name) for hand in shown) == results[:3] + results[-3:]
        for replay, hand in zip(replays, shown, strict=True):
            *_, stacks = (frame["stacks"] for frame in replay["frames"] if "stacks" in frame)
            assert stacks == [f"{n:,}" for n in hand["finishing_stacks"]]


def test_the_curves_end_at_the_standings_and_the_command_repeats_them(command, tmp_path):
    words = "--episodes", 30_000, "--set", "rules.blinds=[1, 2]", "--set", "seed=null"
    done = command("run", "poker6", *words, "--report", "r.html", "--json", "-")
    standings = json.loads(done.stdout)["standings"]
    curves = data_of(tmp_path / "r.html")["charts"][:2]
    for key, curve in zip(("raw_score", "score"), curves, strict=True):
        ends = [100 * y[-1] / x[-1] for _, x, y in curve["lines"]]
        assert ends == pytest.approx([row[key] for row in standings], abs=0.01)
    line = re.search(r'"command">(.*?)<', (tmp_path / "r.html").read_text("utf-8"))[1]
    again = command(*shlex.split(line.replace("&#39;", "'"))[1:], "--json", "-")
    assert json.loads(again.stdout)["standings"] == standings


def test_a_large_field_stays_under_five_megabytes(command, tmp_path):
    agents = [{"name": "é" * 90, "type": "random", "copies": 500}]
    command("run", config(tmp_path, agents=agents, hands=20_000), "--report", "r.html")
    assert 1e6 < (tmp_path / "r.html").stat().st_size < 5e6


def test_a_single_deal_makes_no_claim(command, tmp_path):
    assert command("run", "dreidel-classic", "--episodes", 1, "--report", "r.html").returncode == 0
    assert "Too few games to say" in (tmp_path / "r.html").read_text("utf-8")
    assert command("run", "dreidel6", "--episodes", 1, "--report", "r.html").returncode == 0
    assert "Too little was played" in (tmp_path / "r.html").read_text("utf-8")


def test_a_result_is_a_table_in_a_notebook():
    agents = [{"name": HOSTILE, "type": "random"}, "always-call"]
    result = tournaments.run({"game": "poker", "agents": agents}, hands=500, workers=1)
    assert "<table" in result._repr_html_()
    assert "<img" not in result._repr_html_()
    frame = result.to_pandas()
    assert frame["score"].to_dict() == {row.name: row.score for row in result.standings}
    assert "vpip" in frame


def test_a_phone_shows_every_figure_and_whole_names(command, tmp_path, browser):
    names = ["submission_2026_alice_v1", "submission_2026_alice_v2", "submission_2026_bob_v2"]
    agents = [{"name": name, "type": "random", "salt": n} for n, name in enumerate(names)]
    command("run", config(tmp_path, agents=agents, hands=900), "--report", "r.html")
    page = browser.new_page(viewport={"width": 360, "height": 800}, has_touch=True)
    page.goto((tmp_path / "r.html").as_uri())
    cells = page.locator(".standings tbody tr > *, .name, #seats b")
    is_whole = "c => 0 < c.clientWidth && c.scrollWidth <= c.clientWidth + 1"
    for cell in cells.all():
        assert (
            cell.evaluate(is_whole) and cell.evaluate("c => c.getBoundingClientRect().right") <= 360
        )
    assert len(set(page.locator("#seats b").all_inner_texts())) == 3
    page.locator(".grid div").first.tap()
    assert page.locator("figure .readout").first.inner_text().startswith("AA: ")


@pytest.mark.parametrize("name", ["poker6", "dreidel6", "sit-and-go"])
def test_every_column_is_explained(command, tmp_path, name):
    printed = command("run", name, "--episodes", 6, "--report", "r.html", "--details").stdout
    page = (tmp_path / "r.html").read_text("utf-8")
    for table in re.findall(r'<table class="st.*?</thead>', page, re.S):
        for title in set(re.findall(r">([^<>]+)</th>", table)) - {"#", "agent"}:
            assert f"<b>{title}</b>: " in page and f"{title}: " in printed
    assert not re.search(r"[-\u2212]0(\.0+)?[?<]", page)


def test_the_headline_says_when_the_best_average_loses_head_to_head(command, tmp_path):
    """Raising takes the blinds from each folder, and loses to one who calls with good cards."""
    strong = [
        {"if": {"hand": "TT+, AK"}, "do": "call"},
        {"if": {"street": "preflop"}, "do": "fold"},
    ]
    agents = [
        {"name": "Bully", "type": "scripted", "actions": ["all-in"]},
        {"name": "Trap", "type": "scripted", "script": strong},
        {"type": "scripted", "actions": ["fold"], "copies": 6},
    ]
    file = config(tmp_path, agents=agents, rules={"seats": 2}, hands=400_000)
    printed = command("run", file, "--report", "r.html", "--workers", 1).stdout
    (headline,) = re.findall("<h1>(.*)</h1>", (tmp_path / "r.html").read_text("utf-8"))
    assert headline.startswith("Bully does best") and "loses to Trap head to head" in headline
    assert re.search(r"Trap wins [\d.]+ bb/100 from Bully", printed)


def test_the_page_says_why_an_agent_loses(command, tmp_path):
    agents = ["tight-aggressive", "always-call", "always-fold"]
    command("run", tmp_path / config(tmp_path, agents=agents, hands=9000), "--report", "r.html")
    page = (tmp_path / "r.html").read_text("utf-8")
    assert re.search(r"always-call loses .*Beside tight-aggressive, it .*calls more before", page)
    assert re.search(r"always-fold loses .*folds more before the flop \(it pays to play 0%", page)
    assert "tight-aggressive loses" not in page and str(tmp_path) not in page


def test_real_hands_have_labels_on_their_own_side_of_zero(command, tmp_path, browser, shared):
    command("report", shared / "phh/pluribus.phhs", "--report", "r.html")
    assert str(shared) not in (tmp_path / "r.html").read_text("utf-8")
    page = browser.new_page(viewport={"width": 360, "height": 800})
    page.goto((tmp_path / "r.html").as_uri())
    data = data_of(tmp_path / "r.html")
    for chart, drawn in zip(data["charts"][:2], page.locator(".lines").all(), strict=True):
        zero = float(re.search(r" ([\d.]+)H", drawn.locator(".zero").get_attribute("d"))[1])
        heights = [float(each.get_attribute("y")) for each in drawn.locator(".end").all()]
        assert [y < zero for y in heights] == [line[2][-1] >= 0 for line in chart["lines"]]
        assert all(name in drawn.inner_text() for name in data["names"][:14])


def test_a_loser_who_plays_like_the_winner_is_told_so():
    style = {"vpip": 0.3, "pfr": 0.2, "aggression": 1.0}
    best = SimpleNamespace(name="ada", details=style)
    loser = SimpleNamespace(name="bo", details=style, disqualified=False, score=-9, high=-1)
    told = why_they_lose([best, loser], [loser], 0)
    assert told == ["bo loses 9 bb/100. Its style is much like that of ada."]
