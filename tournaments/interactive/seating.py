"""Who sits at the table of `play`: the people at the keyboard, and then the agents."""

from collections.abc import Sequence

from envs.display.words import counted
from envs.inputs.errors import InputError, unknown
from tournaments.config.people import is_name_alone
from tournaments.config.tournament import Tournament
from tournaments.output.episodes import narration

ALONE = "Player (you)"


def choose_people(
    tournament: Tournament, given: Sequence[str], against: Sequence[str]
) -> list[str]:
    """Those given; or else the config's players who have only a name; or else one person."""
    game, people = tournament.game, [name.strip() for name in given]
    if not people:
        entries = tournament.config.agents
        named = [
            each.name
            for each in tournament.entrants
            if each.place[0] == "agents" and is_name_alone(entries[int(each.place[1])])
        ]
        people = [name for name in named if name not in against]
        return people[: max(game.seats - len(set(against)), 1)] or [ALONE]
    if not all(people) or len(set(people)) < len(people):
        raise InputError("--people: each needs a name of their own")
    if people[1:] and not narration(game).hides_nothing:
        raise InputError(f"--people: {game.name} has hidden cards, so it takes one at a keyboard")
    if len(people) > game.seats:
        raise InputError(
            f"--people: the table has {game.seats} seats. Name fewer, or give the config more"
        )
    return people


def choose_opponents(
    tournament: Tournament, people: Sequence[str], against: Sequence[str]
) -> list[int]:
    """The entrants for the other seats. One with a person's name is seated last."""
    names, room = tournament.names, tournament.game.seats - len(people)
    for name in against:
        if name not in names:
            raise InputError(f"--against: {unknown('agent', name, names)}")
    if len(set(against)) > room:
        raise InputError(f"--against: the table has room for {counted(room, 'opponent')}")
    others = sorted(range(len(names)), key=lambda agent: names[agent] in people)
    return list(dict.fromkeys([*map(names.index, against), *others]))[:room]
