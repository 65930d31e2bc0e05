import json
import re
import shlex

import numpy as np
import pytest

import agents
import tournaments
from agents.game_support import support_for
from envs.registry import make_game
from tests.tournaments.present.test_replayer import replays_of
from tournaments.analyses.review.findings import ReviewOptions, review_table
from tournaments.analyses.review.leaks import SituationGroup
from tournaments.config.yaml_file import read_yaml
from tournaments.play.playing import make_roster
from tournaments.play.rerun import rerun

LEAKY = """
    import agents

    class Bot:
        '''Plays Kuhn poker as `cfr` does, but calls a bet with a jack, which always loses.'''

        stateless = True

        def __init__(self):
            self.sound = agents.make("cfr")

        def act_batch(self, views):
            actions = self.sound.act_batch(views)
            actions[(views.hole == 0) & (views.to_call > 0)] = 0
            return actions
    """
KUHN = "--game", "kuhn", "--seed", 1, "--workers", 1


@pytest.fixture
def leaky(write):
    write("leaky.py", LEAKY)
    return "leaky.py:Bot"


def test_a_planted_leak_is_found_at_its_true_cost(leaky, result_of):
    found = result_of("review", leaky, *KUHN, "--field", "always-raise")
    (leak,) = [each for each in found["leaks"] if each["where"].get("facing") == "bet"]
    assert leak["where"] == {"round": "first", "facing": "bet", "hand": "jack"}
    assert (leak["played"], leak["move"]) == ({"call": 1}, "call")
    assert leak["instead"]["fold"] == pytest.approx(1, abs=1e-3)
    # The call costs one chip. It holds a jack in a third of the hands, and then faces a bet unless
    # it has bet first.
    game = make_game("kuhn", {})
    views = game.deal(0, range(30)).views(range(30))
    bluffs = agents.make("cfr").probabilities(views).of([1])[views.hole == 0].mean()
    assert leak["low"] < (1 - bluffs / 2) / 3 < leak["high"] < leak["low"] + 0.08
    assert sum(each["cost"] for each in found["leaks"]) + found["other"] == pytest.approx(
        found["gap"]
    )


def test_the_example_shows_the_decision(leaky, result_of, command):
    example = result_of("review", leaky, *KUHN, "--hands", 600)["leaks"][0]["examples"][0]
    told = command(*shlex.split(example["command"])[1:]).stdout
    assert example["cost"] == pytest.approx(1, abs=0.02)
    assert re.findall(r"(Bot \w+).*<-- this decision", told) == ["Bot calls"]
    assert "Bot antes 1 and has Js" in told


def test_the_report_values_each_option_and_keeps_names_as_text(leaky, write, command):
    write("bot.yaml", {"type": "python", "class": leaky, "name": "<i>Leaky"})
    words = "review", "bot.yaml", *KUHN, "--hands", 600, "--report", "r.html"
    replays, page = replays_of(command, *words)
    assert "<i>Leaky" not in page
    assert "holding a jack: calls 100%" in page
    options = replays[0]["frames"][replays[0]["start"]]["text"]
    assert options.endswith("fold +1.0; call (played)")


def test_a_poker_report_has_the_profit_of_each_starting_hand(command):
    words = "review", "always-fold", "--field", "always-raise", "--hands", 60, "--seed", 1
    page = replays_of(command, *words, "--set", "reference=maniac", "--report", "r.html")[1]
    chart = page.split("Profit by starting hand")[1].split("</table>")[0]
    profits = [float(each) for each in re.findall(r">\u2212([\d.]+)</td>", chart)]
    assert len(profits) > 20
    assert 0.5 <= min(profits) < max(profits) <= 1  # it loses the one blind or the other


def test_the_reference_with_other_dice_has_no_leak(command):
    done = command("review", "{type: cfr, salt: 5}", "--game", "leduc", "--seed", 1)
    assert "No leak is sure" in done.stdout
    assert "cfr, which is not perfect" in done.stdout


@pytest.mark.parametrize("kind", ["fixed", "broke"])
def test_since_shows_what_was_fixed_and_what_broke(kind, leaky, result_of):
    new, old = ("cfr", leaky) if kind == "fixed" else (leaky, "cfr")
    since = result_of("review", new, "--since", old, *KUHN)["since"]
    assert [each["where"]["hand"] for each in since[kind]] == ["jack"]
    assert since["broke" if kind == "fixed" else "fixed"] == []
    assert (since["low"] > 0, since["high"] < 0) == (kind == "fixed", kind == "broke")


def test_dreidels_leaks_add_up_to_the_gap_to_perfect_play(result_of):
    found = result_of("review", "always-plain", "--game", "dreidel", "--seed", 1, "--hands", 400)
    assert set(found["leaks"][0]["where"]) == {"bank", "pot"}
    assert found["score"] + found["gap"] == pytest.approx(50, abs=0.1)


@pytest.mark.parametrize(
    ("agent", "field", "rules"),
    [
        ("survivor", "random", {"seats": 4, "bank": 4}),
        ("always-plain", "random", {"seats": 2, "end_after": 6}),
        ("always-plain", "{type: scripted, actions: [bold, careful, careful]}", {"seats": 2}),
    ],
)
def test_dreidels_gap_is_what_play_gives(agent, field, rules, result_of):
    settings = [f"--set=rules.{key}={value}" for key, value in rules.items()]
    words = "--game", "dreidel", "--field", field, "--seed", 1, "--workers", 1, *settings
    found = result_of("review", agent, *words, "--hands", 1000)
    config = {
        "game": "dreidel",
        "rules": rules,
        "format": "gauntlet",
        "episodes": 200_000,
        "seed": 2,
    }
    config |= {"challengers": [found["reference"], agent]}
    config |= {
        "agents": [read_yaml(field, "field").data if "{" in field else field] * (rules["seats"] - 1)
    }
    played = tournaments.run(config, workers=1).pair(0, 1)
    assert found["gap_low"] < played.high and played.low < found["gap_high"] < found["gap"] + 1.5


@pytest.mark.parametrize(
    ("game", "agent", "settings"),
    [
        ("poker", "maniac", ["reference=tight-aggressive", "rollouts=8", "rules.stack=2000"]),
        ("leduc", "random", []),
        ("dreidel", "always-plain", ["rules.bank=5"]),
    ],
)
def test_each_example_passes_its_leaks_test_and_makes_its_move(game, agent, settings, result_of):
    words = "--game", game, "--field", "random", "--seed", 1, "--workers", 1, "--hands", 2000
    leaks = result_of("review", agent, *words, *(f"--set={each}" for each in settings))["leaks"]
    table = review_table(
        [agent],
        ReviewOptions(game=game, field=["random"], seed=1),
        {
            key: read_yaml(f"a: {value}", key).data["a"]
            for key, value in (each.split("=") for each in settings)
        },
    )[0]
    assert leaks and all(leak["examples"] for leak in leaks)
    for leak in leaks:
        for example in leak["examples"]:
            played = rerun(table, make_roster(table), example["deal"], example["rotation"])[0][0]
            actions = [event.action for event in played.tables.events(0)]
            again = table.game.deal(1, example["deal"])
            for action in actions[: example["step"]]:
                again.apply(0, action)
            view, action = again.views(0)[0], actions[example["step"]]
            assert eval(leak["test"]) and eval(leak.get("worst_part", leak)["test"])
            if game == "dreidel":
                assert leak["move"] == ("plain", "careful", "bold")[action]
            else:
                kinds = ("fold",), ("call",) if view.to_call else ("check",), ("bet", "raise")
                assert leak["move"] in kinds[min(action, 1) + 1]


@pytest.mark.parametrize("game", ["poker", "leduc", "kuhn", "dreidel"])
def test_a_situations_test_finds_its_decisions_and_no_others(game):
    game = make_game(game, {})
    situations, tables = support_for(game.name).situations(game), game.deal(1, range(40))
    views, cells = [], []
    while len(rows := np.flatnonzero(tables.actors >= 0)) and len(views) < 600:
        views += (batch := tables.views(rows))
        cells += map(tuple, situations.classify(batch).tolist())
        tables.apply(rows, game.random_policy().act(batch))
    for cell in set(cells):
        features = zip(situations.features.items(), cell, strict=True)
        tests = situations.tests({name: values[at] for (name, values), at in features})
        holds = eval(f"lambda view: {' and '.join(tests)}")
        assert [bool(holds(view)) for view in views] == [each == cell for each in cells]


def test_a_place_that_still_leaks_is_not_called_fixed(leaky, write, result_of, command):
    write(
        "half.py", LEAKY.replace("(views.hole == 0)", "(views.hole == 0) & (views.random() < 0.4)")
    )
    words = "review", "half.py:Bot", "--since", leaky, *KUHN, "--field", "always-raise"
    since = result_of(*words)["since"]
    assert (since["fixed"], [each["where"]["hand"] for each in since["improved"]]) == ([], ["jack"])
    printed = command(*words).stdout
    assert "Fixed" not in printed and "the score has changed by +" in printed


def test_each_example_opens_in_the_replayer_at_its_decision(command, browser, tmp_path):
    words = "review", "always-call", "--game", "leduc", "--seed", 1, "--workers", 1, "--hands", 2000
    leaks = json.loads(command(*words, "--report", "r.html", "--json", "-").stdout)["leaks"]
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((tmp_path / "r.html").as_uri())
    examples = [(leak["move"], each) for leak in leaks for each in leak["examples"]]
    assert page.locator("#leaks a").count() == len(examples) > 6
    for link, (move, example) in zip(page.locator("#leaks a").all(), examples, strict=True):
        page.evaluate("byId('line').textContent = ''")
        link.click()
        page.wait_for_selector("#line:not(:empty)")
        assert f"{move} (played)" in page.inner_text("#line")
        assert page.inner_text("#where").startswith(f"Deal {example['deal']}, ")
        assert 0 < page.locator("#line").bounding_box()["y"] < 700


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["--field", "adaptive"], '--field: a review needs to know how the field plays, and "adap'),
        (["--seats", "1"], "--seats: "),
        (["--hands", "many"], "--episodes: "),
        (["--set", "luck=none"], "a review settles this key itself"),
        (["--since", "cfr"], '"cfr" plays kuhn and leduc'),
        (["--game", "dreidel", "--set", "rules.choices=false"], "these rules leave none"),
    ],
)
def test_bad_input_is_named(words, told, command):
    done = command("review", "random", *words)
    assert (done.returncode, told in done.stderr) == (2, True), done.stderr


def test_a_tiny_review_claims_nothing(result_of):
    found = result_of("review", "random", *KUHN, "--hands", 2)
    assert (found["leaks"], found["low"]) == ([], None)


def test_a_wide_leak_names_its_worst_part(leaky, result_of, command, monkeypatch):
    monkeypatch.setattr(
        "tournaments.analyses.review.findings.find_leaks", lambda *_: [SituationGroup((0,), 1, 0.5)]
    )
    (leak,) = result_of("review", leaky, *KUHN, "--hands", 200)["leaks"]
    assert leak["worst_part"]["where"] == {"round": "first", "facing": "bet", "hand": "jack"}
    assert "holding a jack: calls 100%" in command("review", leaky, *KUHN, "--hands", 200).stdout
