"""A result in sentences."""

import itertools
from collections.abc import Iterable, Iterator

from envs.display.chart_data import Overview
from envs.display.words import counted, listed, ordinal
from tournaments.present.figures import decimals, interval, money
from tournaments.result import Group, Model, Pair, Result
from tournaments.stats.verdicts import StopWhenNotWorse

_LARGE_FIELD = 9
"""From here on, the ranges of ranks take the place of remarks on each pair of neighbours."""
_MOST_LEADS = 3
_SAME_PLAY = "play identically against each other, though they may differ against others."
_SAME_OPENINGS = "play identically in their opening moves, which are all that can be compared here."
_MOST_NAMED, _MOST_ADVISED = 8, 3
_RUNOFF = (
    "Ranked by runoff: the worst is dropped and the rest are scored again without it, until one is "
    "left. The scores shown are against the whole field."
)
_NASH = (
    "Ranked by Nash averaging: by the score against the mixture of agents that none of them beats, "
    "so that copies and weak agents move nobody. The standings show scores against the whole field."
)
_NO_NASH = "Some agents have not met yet, so the order is by score, and not by Nash averaging."
FEW_MATCHES = (
    "The intervals are about the matches that were played. Those are too few to show how much an "
    "agent with memory differs from one match to the next."
)
_RUNOFF_OF_TABLES = (
    "Ranked by runoff: the worst agent's tables are dropped in turn, while the rest share enough "
    "of them, and those rank by their mean there. The scores shown are against the whole field."
)
_NO_RUNOFF = (
    "{}, so there was no runoff: the order is by score, and chips that one entrant passes to "
    "another cannot be taken out. That needs {}."
)
_ONE_TABLE = _NO_RUNOFF.format("All play at one table", "a season with fewer seats")
_FEW_TABLES = _NO_RUNOFF.format(
    "Too little was played without the worst agent", "more play, or a season with fewer seats"
)
_FEW_SAMPLES = 200
_MOST_OVERRUN = 2
_BUDGET = "Stopped early: a model has reached its max_calls or max_cost."
_SHARES = {"win%": "games", "prize%": "prize money"}


def overview(result: Result) -> Overview | None:
    """If there are no decisions, what the game shows in place of the standings."""
    game = result.played_format.game
    if game.overview and result.episodes and not game.has_decisions:
        return game.overview(result.details, game.rules)
    return None


def verdict(result: Result) -> str:
    if found := overview(result):
        return found.verdict
    verdicts, first = result.verdicts, result.standings[0]
    if sum(group.low is not None for group in result.groups) > 1:
        return next(_on_groups(result, decimals(result)))
    if not verdicts.contenders:
        return "No verdict: every agent was disqualified."
    leader, *others = verdicts.contenders
    if not others and result.standings[1:]:
        return f"No verdict: every agent but {first.name} was disqualified."
    if first.low is None:
        return "Too little was played to say who is better."
    score = f"{first.score:z,.{decimals(result)}f} {result.unit}"
    if not others:
        return f"{first.name} scores {score}."
    if verdicts.is_nash and (tied := [row.name for row in result.standings if row.rank == 1])[1:]:
        return f"{some_of(tied)} share first place: no agent was seen to beat a mixture of them."
    if rivals := [agent for agent in others if not verdicts.ahead[leader, agent]]:
        more = f" or {len(rivals) - 1} more" * (len(rivals) > 1)
        return f"{first.name} leads, but cannot be told from {result.names[rivals[0]]}{more}."
    if result.is_duel:
        return f"{win_rate(result, leader, others[0])}."
    does_best = "wins the runoff" if verdicts.is_runoff else "does best"
    does_best += " by Nash averaging" * verdicts.is_nash
    best = f"{first.name} {does_best}, averaging {score} against the field"
    if "head_to_head" in result.details:
        for rival in others:
            if verdicts.beats[rival, leader]:
                return f"{best}, but loses to {result.names[rival]} head to head."
    return f"{best}."


def heading(result: Result) -> str:
    if overview(result):
        played = counted(result.episodes, result.episode_word)
        return f"{result.game}, {result.rules['seats']} players: {played}, seed {result.seed}"
    matches = f"in matches of {result.match_length:,}, " * (result.match_length > 1)
    return (
        f"{result.game} {result.format}, {result.rules['seats']} seats: "
        f"{counted(result.episodes, result.episode_word)} on "
        f"{counted(result.deals, 'deal')}, {matches}seed {result.seed}"
    )


def close_calls(result: Result) -> list[bool]:
    """Which standings get a mark, since they cannot be told from the one above."""
    is_marked = _is_small(result) and not result.is_duel  # whose verdict says it
    return [is_marked and each for each in result.verdicts.close_calls()]


def _is_small(result: Result) -> bool:
    return len(result.verdicts.contenders) < _LARGE_FIELD


def _usage(model: Model) -> str:
    usage = model["usage"]
    told = [f"{model['name']} made {counted(usage['calls'], 'call')}"]
    told += [f"{usage['input_tokens']:,} tokens in and {usage['output_tokens']:,} out"]
    told += [] if usage["cost"] is None else [f"costing {money(usage['cost'])}"]
    counts = {"answered from the store": usage["cached"], "sent again": usage["retries"]}
    extras = [f"{count:,} {words}" for words, count in counts.items() if count]
    extras += [f"{model['unreadable']:.1%} unreadable"] if model["unreadable"] else []
    line = ", ".join(told) + f" ({', '.join(extras)})" * bool(extras) + "."
    blocked = f"{counted(model['blocked'], 'decision')}, forfeited without a fault"
    return line + f" The server's content filter blocked {blocked}." * bool(model["blocked"])


def findings(result: Result) -> list[str]:
    """Why it stopped, who cannot be told apart, cycles and faults."""
    if overview(result):
        return _stopping(result)
    lines = [*_stopping(result), *_on_groups(result, decimals(result))]
    lines += [*on_the_order(result), *_copies(result)]
    lines += [*faults(result), *_on_tables(result)]
    lines += result.played_format.summarise(result.details) if result.episodes else []
    if season := result.details.get("season"):
        lines.append(season_round(result, season["played_episodes"]))
    return lines + advice(result)


def season_round(result: Result, played: int) -> str:
    """The round's number, how much of it was `played`, and whose entry changed."""
    season = result.details["season"]
    counts = f"{counted(played, result.episode_word)} played, {result.episodes - played:,} reused"
    changes = {"Changed": season["changed"], "New": season["new"], "Withdrawn": season["withdrawn"]}
    told = (f"{word}: {some_of(names)}." for word, names in changes.items() if names)
    return " ".join([f"Round {season['round']}: {counts}.", *told])


def advice(result: Result) -> list[str]:
    """How a slow run could have been quicker."""
    lines, word = [], result.episode_word
    if names := result.undeclared:
        who = listed(names[:_MOST_ADVISED]) + " and others" * (len(names) > _MOST_ADVISED)
        lines.append(
            f"If {who} {'keep' if names[1:] else 'keeps'} no notes between decisions, say so with "
            '`stateless = True` in the class, or "stateless: true" for a program. The run would be '
            f"quicker, and need fewer {word}s."
        )
    if saving := result.rollout_saving:
        lines.append(
            f"Decisions took {1000 * saving.asking_seconds:,.1f} ms a {word}, and `luck: rollouts` "
            f"would add about {1000 * saving.rollout_seconds:,.1f}. It would probably give these "
            f"intervals in {saving.share_of_episodes:.0%} of the {word}s, and save "
            f"{saving.share_of_time:.0%} of the time."
        )
    return lines


def on_the_order(result: Result) -> list[str]:
    """How sure the order is, and what it may hide. All of it is fit to publish."""
    details, places = result.details, decimals(result)
    lines = [
        *_runoff(result),
        *[_NASH] * result.verdicts.is_nash,
        *[_NO_NASH] * result.verdicts.lacks_meetings_for_nash,
        *_neighbours(result),
        *_upsets(result),
    ]
    for lead in details.get("leads", [])[:_MOST_LEADS]:
        lines.append(
            f"Most of {lead['name']}'s lead over {lead['over'] or 'the field'} comes from one "
            f"opponent, {lead['opponent']}. Without it, {lead['name']} scores "
            f"{lead['score_without']:z,.{places}f} {result.unit} and is "
            f"{ordinal(lead['rank_without'])} by score."
        )
    for cycle in details.get("cycles", [])[: None if _is_small(result) else 1]:
        lines.append(f"A cycle: {' beats '.join([*cycle, cycle[0]])}.")
    return lines


def _runoff(result: Result) -> list[str]:
    seats = result.rules["seats"]
    if result.verdicts.lacks_tables_for_runoff:
        return [_ONE_TABLE if seats == len(result.names) else _FEW_TABLES]
    return [_RUNOFF if seats == 2 else _RUNOFF_OF_TABLES] * result.verdicts.is_runoff


def _copies(result: Result) -> list[str]:
    details = result.details
    lines = [f"{listed(names)} have the same files." for names in details.get("same_files", ())]
    alike = _SAME_PLAY if result.rules["seats"] == 2 else _SAME_OPENINGS
    return lines + [f"{listed(names)} {alike}" for names in details.get("same_play", ())]


def some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)


def faults(result: Result) -> list[str]:
    """What models have cost, and what went wrong: faults, warnings, and files not entered."""
    details = result.details
    lines = [_BUDGET] * (result.stopped == "budget") + list(map(_usage, details.get("models", ())))
    for agent in details.get("faults", ()):
        is_out = agent["name"] in result.disqualified
        cause, *trace = agent["first"].splitlines()
        if trace:
            cause += f" ({trace[-1].strip()})"
        count = counted(agent["count"], "fault") + ", and was disqualified" * is_out
        lines.append(f"{agent['name']} had {count}. The first: {cause}")
    if result.disqualified and result.verdicts.contenders:
        lines.append("The others' scores include their play against a seat that only forfeits.")
    lines += [f"Warning: {each['name']} {each['text']}." for each in details.get("warnings", ())]
    return lines + not_entered(details.get("not_entered", ()))


def not_entered(left_out: Iterable[dict[str, str]]) -> list[str]:
    return [f"{each['file']} was not entered: {each['reason']}." for each in left_out]


def win_rate(result: Result, a: int, b: int) -> str:
    """What one agent wins when it meets another heads-up, as a player would say it."""
    name, other = result.names[a], result.names[b]
    verdicts = result.verdicts
    mean = verdicts.rounded_scores[a] if result.is_duel else verdicts.head_to_head.mean[a, b]
    score = f"{mean:z,.{decimals(result)}f}"
    if whole := _SHARES.get(result.unit):
        return f"{name} wins {score}% of the {whole} against {other}"
    return f"{name} wins {score} {result.unit} from {other}"


def comparison(result: Result) -> str:
    """The first two agents of a tournament, in one sentence."""
    how = "heads-up" if result.is_duel else "against the field"
    how += f" in matches of {result.match_length:,}" * (result.match_length > 1)
    after = f"{result.episodes:,} {result.episode_word}s {how} with seed {result.seed}"
    if out := result.disqualified:
        who = f"{listed(out)} {'were' if out[1:] else 'was'}"
        return f"No verdict: {who} disqualified, after {after}."
    if (pair := result.pair(0, 1)).low is None:
        return f"{pair.a} and {pair.b} cannot be told apart: {after} are too few."
    a, b = result.verdicts.order[:2]
    pair = result.pair(a, b)
    figures = f"{_lead(result, pair)}, after {after}"
    if pair.better:
        return f"{pair.a} is better than {pair.b}{': ' if result.is_duel else ' by '}{figures}."
    figures = figures if result.is_duel else f"the difference is {figures}"
    return f"{pair.a} and {pair.b} {_closeness(result, a, b)}: {figures}."


def behind(result: Result, pair: Pair, margin: float) -> str:
    """Whether the first of a pair is more than `margin` behind the second."""
    gap = f"more than {margin:g} {result.unit} behind {pair.b}"
    if pair.low is None or pair.high is None:
        return f"{pair.a} may be {gap}."
    verb = "may be" if pair.high >= -margin else "is surely"
    verb = "is surely no" if pair.low >= -margin else verb
    ends = interval(pair.low, pair.high, decimals(result))
    return f"{pair.a} {verb} {gap}: the 95% interval of the difference is {ends}."


def _lead(result: Result, pair: Pair) -> str:
    """The lead with its interval. Heads-up that is the winner's score, and not twice as much."""
    places, (first, second) = decimals(result), result.standings[:2]
    if result.is_duel:
        rate = win_rate(result, *result.verdicts.order)
        return f"{rate} (95% interval {interval(first.low, first.high, places)})"
    ends, shape = interval(pair.low, pair.high, places), f"z,.{places}f"
    scores = f"scores {first.score:{shape}} and {second.score:{shape}}"
    return f"{pair.difference:{shape}} {result.unit} (95% interval {ends}; {scores})"


def _upsets(result: Result) -> list[str]:
    """Where the best average against a heads-up field hides who beats whom."""
    verdicts, best = result.verdicts, result.details.get("beats_all")
    order = verdicts.contenders
    if len(order) < 3 or "head_to_head" not in result.details:
        # Where all neighbours are told apart, that is said already.
        return [f"{best} beats every other agent."] * bool(best and any(verdicts.close_calls()))
    winners = [agent for agent in order if verdicts.beats[agent, order[0]]]
    basis = verdicts.ranked_by or "average against the field"
    lines = [
        f"The order is by {basis}: head to head, {win_rate(result, a, order[0])}."
        for a in winners[:1]
    ]
    return lines + [f"{best} beats every other agent head to head."] * bool(best)


def _on_tables(result: Result) -> list[str]:
    lines, word = [], result.episode_word
    if result.tables != "all":
        who = "entrants" if "season" in result.details else "agents"
        lines.append(
            f"The tables are a {result.tables} sample of all those that these {who} could form."
        )
    if result.episodes > _MOST_OVERRUN * result.asked_episodes:
        asked = counted(result.asked_episodes, word)
        lines.append(f"This is more than the {asked} asked for, so that every agent plays alike.")
    return lines


def _stopping(result: Result) -> list[str]:
    stop, unit = result.stop, result.unit
    if result.stopped == "interrupted":
        state = "Interrupted" if result.timing["workers"] else "Interrupted or still under way"
        return [f"{state}: these are the standings so far."]
    if result.stopped == "budget":
        return []  # `faults` says it, for every command
    if result.stopped == "disqualified":
        return ["Stopped early: too few agents are left to compare."]
    if result.stopped == "precision":
        return [f"Stopped early: every interval is within {stop.precision:g} {unit} of its score."]
    if result.stopped == "decided" and isinstance(stop, StopWhenNotWorse):
        return [f"Stopped early: {behind(result, result.pair(0, 1), stop.margin)}"]
    if result.stopped == "decided" and result.verdicts.compares_groups:
        return ["Stopped early: the groups are compared as far as their members allow."]
    if result.stopped == "decided":
        margin = f", or {_margin(result)}" if stop.margin else ""
        return [f"Stopped early: all neighbours in the standings are told apart{margin}."]
    return ["Reached the cap on episodes before the stop condition was met."] * stop.is_early


def _neighbours(result: Result) -> list[str]:
    verdicts, names = result.verdicts, result.names
    order = verdicts.contenders
    if not order:
        return []
    if any(row.low is None for row in result.standings[: len(order)]):
        return ["Too few deals for intervals: this order says nothing yet."]
    lines = []
    close = [pair for pair in itertools.pairwise(order) if not verdicts.ahead[pair]]
    group_of = {name: group.name for group in result.groups for name in group.members}
    unsure = [(a, b) for a, b in close if group_of.get(names[a], a) != group_of.get(names[b], b)]
    if verdicts.is_nash:  # no more play parts the members of the mixture
        unsure = [(a, b) for a, b in unsure if verdicts.rank(a) != verdicts.rank(b)]
    if result.is_duel and result.has_decisions:  # the verdict says that they cannot be told apart
        unsure = [pair for pair in unsure if verdicts.is_within_margin(*pair)]
    if _is_small(result) and not verdicts.ranked_by:
        lines += [_close_call(result, a, b) for a, b in unsure]
    elif unsure:
        lines.append(f"Go by the ranges of ranks, which more {result.episode_word}s would narrow.")
    if not close and len(order) > 1:
        who = "agent" if order == verdicts.order else "agent that was not disqualified"
        verb = "ranks above" if verdicts.ranked_by else "is better than"
        lines.append(f"Each {who} {verb} the next, with 95% confidence for all at once.")
    if verdicts.scores.samples.min() < _FEW_SAMPLES:
        lines.append("With so few deals, the intervals are wide to allow for rare big results.")
    return lines + [FEW_MATCHES] * ("few_matches" in result.details)


def _margin(result: Result) -> str:
    """Heads-up, scores that differ by the margin are each half of it from even."""
    if result.is_duel:
        return f"within {result.stop.margin / 2:g} {result.unit} of an even match"
    return f"within {result.stop.margin:g} {result.unit} of each other"


def _closeness(result: Result, a: int, b: int) -> str:
    if not result.has_decisions:
        return "are equal, since nobody has a choice to make"
    if result.verdicts.is_within_margin(a, b):
        return f"are {_margin(result)}"
    return "cannot be told apart"


def _close_call(result: Result, a: int, b: int) -> str:
    """Their gap may be zero, so nobody can say how much more play would settle it."""
    pair = result.pair(a, b)
    told = f"{pair.a} and {pair.b} {_closeness(result, a, b)}"
    if not result.has_decisions or result.verdicts.is_within_margin(a, b):
        return f"{told}."
    ends = interval(pair.low, pair.high, decimals(result))
    return f"{told}, and may be equal: the difference is from {ends} {result.unit}."


def _on_groups(result: Result, places: int) -> Iterator[str]:
    """The verdicts between neighbours, and then why a group has none."""
    measured = [group for group in result.groups if group.low is not None]
    for a, b in itertools.pairwise(measured):
        yield _group_verdict(result, a, b, places)
    for group in result.groups:
        if group.disqualified:
            yield f"Group {group.name} has a disqualified member, so it gets no verdict."
        elif group.spread is None:
            copies = " (copies count once)" * (len(group.members) > 1)
            yield (
                f"Group {group.name} has one member{copies}, which shows no spread, so it gets no "
                "interval or verdict."
            )


def _group_verdict(result: Result, a: Group, b: Group, places: int) -> str:
    pair, gap = result.group_pair(a, b), result.verdicts.groups.difference(a.name, b.name)
    ends = interval(pair.low, pair.high, places)
    lead = f"{pair.difference:z,.{places}f} {result.unit} (95% interval {ends})"
    if pair.better:
        return f"Group {a.name} is better than group {b.name} by {lead}."
    both = f"Groups {a.name} and {b.name}"
    if gap.mean + gap.width <= result.stop.margin:
        return f"{both} are within {result.stop.margin:g} {result.unit} of each other."
    advice = f"; that needs more members, not more {result.episode_word}s"
    advice *= gap.is_limited_by_members
    return f"{both} cannot be told apart: the difference is {lead}{advice}."
