"""Go on with a stored run, to the result that an unbroken run gives."""

import argparse

from tournaments.commands import options, results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_run_folder(parser)
    options.add_episodes(parser, "extend the run to this many in all")
    options.add_workers(parser)
    options.add_cluster(parser)
    results.add_outputs(parser)


def execute(arguments: argparse.Namespace) -> int:
    from tournaments.config.keys import MAX_EPISODES
    from tournaments.runner import Run

    episodes = None
    if arguments.episodes is not None:
        episodes = options.whole(arguments, "episodes", 1, MAX_EPISODES)
    results.check_outputs(arguments)
    with Run.resume(arguments.folder, episodes) as run:
        result = results.play_with_progress(run, arguments)
    return results.show(result, arguments)
