import re
import shlex

import pytest

import agents
from agents.poker.situations import HoldemSituations
from envs.poker import situation
from envs.registry import make_game
from tests.tournaments.report.test_replayer import replays_of
from tournaments.review.leaks import SituationGroup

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
    told = command(*shlex.split(example["command"])[3:]).stdout
    assert example["cost"] == pytest.approx(1, abs=0.02)
    assert "Bot calls" in told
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
    ("rule", "told"),
    [
        ("end_after=10", "no account of end_after"),
        ("seats=3", "planner's estimates"),
        ("bank=5", ""),
    ],
)
def test_dreidel_says_when_its_costs_are_not_exact(rule, told, command):
    words = "always-plain", "--game", "dreidel", "--seed", 1, "--hands", 30, "--workers", 1
    done = command("review", *words, "--set", f"rules.{rule}")
    assert (done.returncode, told in done.stdout) == (0, True), done.stderr
    assert ("far outside their intervals" in done.stdout) == bool(told)


@pytest.mark.parametrize(
    ("hole", "board", "hand"),
    [
        ("AhAd", "", "premium"),
        ("7h2d", "", "weak"),
        ("AhQd", "Qs7c2d", "top pair"),
        ("KhKd", "Qs7c2d", "top pair"),
        ("JhJd", "Qs7c2d", "weak pair"),
        ("Ah7d", "QsQc7h", "weak pair"),
        ("AhKd", "QsQc2d", "nothing"),
        ("Qh7d", "Qs7c2d", "two pair or trips"),
        ("2h2s", "Qs7c2d", "two pair or trips"),
        ("9h8h", "7h6c2d", "draw"),
        ("AhKh", "7h6h2h", "straight or better"),
        ("2h2d", "9sTcJdQhKs", "nothing"),
    ],
)
def test_classes_of_hand(hole, board, hand):
    streets = {0: 0, 6: 1, 10: 3}[len(board)]
    view = situation(hole=hole, board=board, seats=2, actions=", ".join(["call"] * 2 * streets))
    situations = HoldemSituations(view.as_batch().game)
    assert situations.features["hand"][situations.classify(view.as_batch())[0, 2]] == hand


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
        "tournaments.review.findings.find_leaks", lambda *_: [SituationGroup((0,), 1, 0.5)]
    )
    (leak,) = result_of("review", leaky, *KUHN, "--hands", 200)["leaks"]
    assert leak["worst_part"]["where"] == {"round": "first", "facing": "bet", "hand": "jack"}
    assert "holding a jack: calls 100%" in command("review", leaky, *KUHN, "--hands", 200).stdout
