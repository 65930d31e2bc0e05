"""Go on with a stored run, to the result that an unbroken run gives."""

import argparse
from typing import Any

from tournaments.commands import options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_run_folder(parser)
    options.add_episodes(parser, "extend the run to this many in all")
    options.add_workers(parser)
    options.add_cluster(parser)
    results.add_outputs(parser)


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.config.keys import MAX_EPISODES
    from tournaments.recording.highlights import ReportRecorder
    from tournaments.store.folder import resume

    episodes = None
    if arguments.episodes is not None:
        episodes = options.whole(arguments, "episodes", 1, MAX_EPISODES)
    results.check_outputs(arguments)
    with resume(arguments.folder, episodes) as stored:
        tournament = stored.ledger.tournament
        how: dict[str, Any] = {"recorders": [ReportRecorder(tournament)], "ledger": stored.ledger}
        result = results.play_with_progress(
            tournament, arguments, stored.invocation, [stored], **how
        )
    return results.show(result, arguments)
