"""Every command's help and options. They are apart from its code, so that `--help` is quick."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from pathlib import Path
from typing import NamedTuple

from tournaments.version import __version__

DONE, FAILED, BAD_INPUT, CHECK_SAID_NO, INTERRUPTED = 0, 1, 2, 3, 130

ITERATIONS = 30_000_000
"""What `solve` plays by default, and what the bundled blueprint was solved with."""


class Command(NamedTuple):
    module: str
    """Of this package. Its function NAME_command takes the arguments, and returns an exit code."""
    summary: str
    more: str = ""
    """What the command's own help adds."""


COMMANDS = {
    "Compare agents": {
        "run": Command("runs", "play a tournament and print the standings"),
        "compare": Command(
            "measuring",
            "play two agents until it is clear which is better",
            "An agent is a built-in name, an agent's YAML file, bot.py:Class or a "
            "policy file. Play stops once one is surely better, or their scores are "
            "surely within the margin. Both --require options fail if the hands run out "
            "first, or if anyone is disqualified.",
        ),
        "bench": Command("measuring", "play the fixed suite and print an agent's score card"),
        "exploit": Command(
            "measuring",
            "measure how much a best reply wins against an agent",
            "Kuhn, Leduc and small games of dreidel have exact answers for a stateless "
            "agent, and heads-up hold'em has a lower bound. --method learned trains a "
            "reply to any agent at any table, and needs the extra rl.",
        ),
    },
    "Write a bot": {
        "init": Command("authoring", "write a starter config and bot"),
        "check": Command(
            "checking",
            "try one bot, or a config and each of its bots",
            "Exits 3 if one faults. One bot is built and played as a competition would, "
            "for 500 hands against opponents that stay in, bet odd sizes and go "
            "all-in. For a folder of bots, the round's time and intervals are forecast, "
            "roughly. A language model gets one call, from which the run's calls, cost "
            "and intervals are forecast.",
        ),
        "review": Command(
            "measuring",
            "say where an agent loses, costliest first",
            "Each decision is valued against that of a strong reference, by playing both out many "
            "times.",
        ),
        "agents": Command("authoring", "list the built-in agents and their options"),
    },
    "See the games": {
        "watch": Command(
            "episodes",
            "narrate one episode of a tournament",
            "It is the very one that a run with the same seed, --episodes and --set "
            "plays. A bot's earlier play is repeated first, twice, and one that then "
            "differs, as by a clock, is refused. A run's folder will do for the config, "
            "but not a season's.",
        ),
        "play": Command(
            "episodes",
            "take a seat against a config's agents",
            "Type fold, check, call, raise 300, raise 3bb, pot or all-in, or in dreidel "
            "plain, careful or bold. A first letter or a number will do. The players "
            "move on a seat after each episode, and stacks start afresh. Type quit, or "
            "press Ctrl-D, to see the score.",
        ),
        "ask": Command(
            "poker_tools",
            "show what an agent does in a poker situation",
            "It holds the seat that is to act after --actions. Cards that are not given "
            "are dealt afresh for each trial.",
        ),
        "replay": Command(
            "episodes",
            "narrate and verify PHH hand histories",
            "A hand that cannot be replayed is named with its line, the others are "
            "still played, and the exit code is 2.",
        ),
        "showdown": Command(
            "poker_tools",
            "name poker hands and their winner",
            "Cards that are not given are dealt.",
        ),
        "equity": Command(
            "poker_tools",
            "work out the equity of poker hands or ranges",
            "It takes 2 to 10 of them. Up to 100 million hand rankings the answer is "
            "exact, and past that it is sampled, with a 95% interval.",
        ),
    },
    "Train and solve": {
        "train": Command(
            "learning",
            "train a policy, against opponents or by self-play",
            "It learns with MMD or masked PPO, and is written as DIR/policy.onnx. It "
            "needs the extra rl. PyTorch gets one thread, since more wait for each "
            "other on a busy machine; set OMP_NUM_THREADS for a large network.",
        ),
        "champion": Command(
            "learning",
            "train the weights of the champion agent",
            "It needs the extra rl. Enter the weights as {type: champion, path: FILE}.",
        ),
        "solve": Command(
            "learning",
            "solve heads-up no-limit poker for the blueprint agent",
            "It takes 2 to 500 big blinds, and keeps a checkpoint of some hundred "
            "megabytes. Enter the strategy as {type: blueprint, path: FILE}.",
        ),
        "spot": Command(
            "spot",
            "solve a heads-up turn or river between two ranges",
            "Both players have the same sizes on both streets, each rounded down to a "
            "chip and moved to the nearest legal bet. Ctrl-C gives the strategy so far, "
            "as do 100,000 iterations. A tree is refused if it would not fit in "
            "memory, or has over two million nodes on a street.",
        ),
    },
    "Stored runs": {
        "resume": Command(
            "runs",
            "go on with a run that was stored with --out, or extend it",
            "The result is the one that an unbroken run gives.",
        ),
        "standings": Command(
            "runs",
            "print the standings of a stored run, or of hand histories",
            "The run may still be going on.",
        ),
        "report": Command(
            "runs",
            "write the web page of a stored run, or of hand histories",
            "The run may still be going on. For a season this also writes the leaderboard and the "
            "entrants' pages again.",
        ),
    },
}


def make_parsers() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    """The parser of `gelt`, and by name those of its commands."""
    listing = "\n\n".join(
        "\n".join([f"{job}:", *(f"  {name:<11}{each.summary}" for name, each in group.items())])
        for job, group in COMMANDS.items()
    )
    gelt = ArgumentParser(
        prog="gelt",
        usage="%(prog)s COMMAND [options]",
        description=f"Which agent is better, by how much, and how sure is that?\n\n{listing}",
        epilog="`gelt COMMAND --help` describes a command.",
        formatter_class=RawDescriptionHelpFormatter,
    )
    gelt.add_argument("--version", action="version", version=f"gelt {__version__}")
    commands = gelt.add_subparsers(
        prog="gelt", metavar="COMMAND", help="one of the above", required=True
    )
    parsers = {}
    for group in COMMANDS.values():
        for name, (module, summary, more) in group.items():
            description = f"{summary[0].upper()}{summary[1:]}. {more}"
            parsers[name] = commands.add_parser(name, description=description, allow_abbrev=False)
            function = f"tournaments.cli.{module}:{name}_command"
            parsers[name].set_defaults(command=name, function=function, details=False)
    for add_options in (_add_runs, _add_measuring, _add_viewing, _add_training, _add_shared):
        add_options(parsers)
    return gelt, parsers


def _add_runs(parsers: dict[str, ArgumentParser]) -> None:
    for name in ("run", "check", "watch", "play"):
        add = parsers[name].add_argument
        also = "; or one bot's file, folder or archive" * (name == "check")
        add("config", help=f"a YAML file, or the name of a bundled one such as poker6{also}")
        add("--seed", metavar="N", help="the seed; by default the config's, or drawn")
        _add_episodes(parsers[name], "how many hands or games to play")

    as_season = "check it as the next round of this season, which may be new"
    add = parsers["check"].add_argument
    add("--season", metavar="DIR", type=Path, help=as_season)
    add("--config", dest="competition", metavar="CONFIG", help="the competition, for one bot")
    add("--trusted", action="store_true", help="run one bot without the sandbox")

    add = parsers["run"].add_argument
    add("--out", metavar="DIR", type=Path, help="keep the run, to resume or read")
    add("--season", metavar="DIR", type=Path, help="keep a league, and play only what is new")
    add("--report", metavar="FILE", help="write a web page with charts and replays")
    add(
        "--history",
        metavar="FILE",
        help="write every episode: .phhs (PHH) or .txt (PokerStars) in poker, .jsonl in dreidel",
    )

    parsers["resume"].add_argument("folder", type=Path, help="what `run --out` wrote")
    _add_episodes(parsers["resume"], "extend the run to this many in all")

    for name in ("standings", "report"):
        sources = "a run's or a season's folder, or .phh and .phhs files"
        parsers[name].add_argument("sources", metavar="PATH", nargs="+", type=Path, help=sources)
    add = parsers["report"].add_argument
    add(
        "--report",
        metavar="FILE",
        help="the page; by default report.html, in a run's folder or else here",
    )

    add = parsers["init"].add_argument
    add(
        "folder", type=Path, nargs="?", default=Path(), help="where to write; it is made if need be"
    )
    add = parsers["init"].add_mutually_exclusive_group().add_argument
    add("--models", action="store_true", help="write a config that compares language models")
    languages = "python", "cpp", "java", "javascript"
    add("--language", choices=languages, default="python", help="of the bot; by default python")


def _add_measuring(parsers: dict[str, ArgumentParser]) -> None:
    for name in ("bench", "exploit", "review", "ask"):
        parsers[name].add_argument(
            "agent", help="a built-in's name, bot.py:Class, or a YAML or policy file"
        )
    for name in ("compare", "bench", "exploit", "review"):
        parsers[name].add_argument(
            "--game", default="poker", help="poker (the default), dreidel, kuhn or leduc"
        )

    add = (compare := parsers["compare"]).add_argument
    add("a", metavar="A", help="the agent in question")
    add("b", metavar="B", help="the agent to measure it against")
    _add_field(compare, "play A and B in turn against these, and not against each other")
    _add_episodes(compare, "the most hands or games to play (5 million)")
    add("--report", metavar="FILE", help="write a web page with charts and replays")
    add = compare.add_mutually_exclusive_group().add_argument
    add(
        "--margin",
        metavar="X",
        help="a difference this small counts as none; by default 5 in hold'em and otherwise 0.5, "
        "or 0.05 for --require-not-worse in Kuhn and Leduc",
    )
    add("--precision", metavar="X", help="play on until both scores are within X")
    add = compare.add_mutually_exclusive_group().add_argument
    add("--require-better", action="store_true", help="exit 3 unless A is better")
    add(
        "--require-not-worse",
        action="store_true",
        help="exit 3 unless A is surely no more than --margin behind",
    )

    add = parsers["bench"].add_argument
    add("--suite", help="an older suite, such as gelt-1, for its rungs alone")
    add("--full", action="store_true", help="add the rungs that take minutes")
    add("--luck", metavar="KIND", help="rollouts needs fewer hands; a language model's default")
    add("--seats", metavar="N", help="play only the table of this size")
    add("--seed", metavar="N", help="for other deals than the suite's own")
    _add_episodes(parsers["bench"], "a budget for each opponent: quicker, but not comparable")

    add = parsers["exploit"].add_argument
    methods = "local, exact-river, exact-turn or learned; by default those that suit the agent"
    add("--method", metavar="NAME", default="auto", help=methods)
    add("--rivers", metavar="N", help="with exact-turn: how many of the 48 rivers it samples (6)")
    add(
        "--steps",
        metavar="N",
        help="how many decisions a learned reply trains on; by default 12 million in hold'em, "
        "6 million in dreidel, and otherwise 2 million",
    )
    add("--out", metavar="DIR", help="keep the learned reply there, as a policy with its curve")
    _add_episodes(parsers["exploit"], "to measure the reply on; more give a narrower interval")

    add = parsers["review"].add_argument
    _add_field(
        parsers["review"],
        "the opponents, which are scripts or built-ins without memory, repeated to fill the seats; "
        "by default the strongest built-in",
    )
    add("--seats", metavar="N", help="at the table; by default one more than the field")
    _add_episodes(parsers["review"], "how many the agent plays (12,000, or 4,000 for a model)")
    add("--since", metavar="OLD", help="an older version, to see what was fixed and what broke")
    add("--report", metavar="FILE", help="write a web page, with the worst decisions to replay")


def _add_viewing(parsers: dict[str, ArgumentParser]) -> None:
    add = parsers["watch"].add_argument
    add("--deal", metavar="N", default=0, help="which deal, counted from 0")
    add("--rotation", metavar="R", default=0, help="which seating of it, from 0")
    add("--mark", metavar="N", help="point out this move of the episode, counted from 0")
    add("--pace", metavar="SECONDS", default=0, help="wait this long after each line")
    add("--turning-points", action="store_true", help="in dreidel, tell only what mattered")
    _add_field(parsers["watch"], "show a review's table: name the agent in place of a config")
    for option, metavar in (("--game", "GAME"), ("--since", "AGENT"), ("--seats", "N")):
        add(option, metavar=metavar, help="with --field, as for review")

    add = parsers["play"].add_argument
    against = "an agent of the config to seat; may be repeated. The first ones fill the other seats"
    add("--against", metavar="NAME", action="append", default=[], help=against)
    people = "in dreidel, who shares the keyboard; by default the players that have only a name"
    add("--people", metavar="NAME", nargs="+", action="extend", default=[], help=people)

    add = parsers["ask"].add_argument
    add("--hole", default="", help="its cards, such as AhKh; by default any")
    add("--board", default="", help="cards that are due and not given are dealt")
    add("--actions", default="", help='the hand so far, as in "raise 3bb, call"')
    add("--stacks", metavar="LIST", help='the stacks by seat, as in "2000, 35bb"')
    add("--trials", metavar="N", help="how often to ask (1000, or a language model 20)")
    add("--seed", metavar="N", default=0, help="for the dice and unknown cards")

    add = parsers["replay"].add_argument
    add("files", metavar="FILE", nargs="+", type=Path, help=".phh or .phhs")
    verify = "compare with the recorded stacks instead of narrating; exit 3 on a difference"
    add("--verify", action="store_true", help=verify)
    add("--hand", metavar="N", help="only the hand headed [N] in a .phhs file")

    add = parsers["showdown"].add_argument
    add("hands", metavar="HAND", nargs="*", help='two cards, such as "Ah Kd"')
    add("--board", default="", help="three to five cards")
    add("--players", metavar="N", help="2 to 10; by default one for each hand")
    add("--deals", metavar="N", help="tabulate the categories over this many deals")

    add = parsers["equity"].add_argument
    add("hands", metavar="HAND", nargs="+", help='as in AhAs, KK or "22+, AQs+"')
    add("--board", default="", help="three to five cards")
    add("--samples", metavar="N", default=10**6, help="where enumerating would be slow (1,000,000)")
    add("--seed", metavar="N", default=0, help="for the samples")


def _add_training(parsers: dict[str, ArgumentParser]) -> None:
    add = parsers["train"].add_argument
    add("config", help="a training config, such as the bundled train-poker")
    add("--out", metavar="DIR", required=True, help="the folder for this run")
    add("--resume", action="store_true", help="go on from the folder's checkpoint")
    add("--steps", metavar="N", help="how many decisions to learn from, in all")
    add("--seeds", metavar="N", help="train a group with consecutive seeds, in DIR/run-1 and so on")
    add("--seed", metavar="N", help="the seed; by default the config's, or drawn")

    for name in ("champion", "solve"):
        add = parsers[name].add_argument
        add("--out", metavar="FILE", required=True, help="the file to write, such as mine.npz")
        add("--seed", metavar="N", default=1, help="for the deals (1)")
        add("--resume", action="store_true", help="go on from FILE.checkpoint")
    add = parsers["champion"].add_argument
    rungs = ["champion", "champion-2"]
    add("--recipe", choices=rungs, default=rungs[0], help="whose weights to make (champion)")
    add("--steps", metavar="N", help="in all; by default as many as the bundled weights had")
    add = parsers["solve"].add_argument
    add("config", nargs="?", help="a tournament whose rules to solve; by default 100 big blinds")
    add("--iterations", metavar="N", default=ITERATIONS, help=f"deals in all ({ITERATIONS:,})")

    add = parsers["spot"].add_argument
    add("--board", metavar="CARDS", required=True, help="four cards for a turn, five for a river")
    ranges = 'of the first to act and then the second, as in "TT+, AQs+, KQo:0.5"'
    add("--ranges", metavar="RANGE", nargs=2, required=True, help=ranges)
    add("--pot", metavar="N", required=True, help="the chips in the middle")
    add(
        "--stack", metavar="N", required=True, help="the chips that each has left, up to 1,000 pots"
    )
    bets = "shares of the pot, all-in or none (0.5 1 all-in)"
    add("--bets", metavar="SIZE", nargs="+", default=["0.5", "1", "all-in"], help=bets)
    raises = "shares of the pot after calling, 2.5x the bet, all-in or none (all-in)"
    add("--raises", metavar="SIZE", nargs="+", default=["all-in"], help=raises)
    add("--precision", metavar="X", default="0.5%", help="exploitability to reach (0.5%% of pot)")


def _add_shared(parsers: dict[str, ArgumentParser]) -> None:
    """The options that mean the same in several commands, and come last in their help."""
    playing = "run", "resume", "compare", "bench", "exploit", "review"
    for name, parser in parsers.items():
        add = parser.add_argument
        if name in ("compare", "exploit", "review", "showdown"):
            add("--seed", metavar="N", help="the seed; by default drawn")
        if name in ("run", "check", "watch", "play", "compare", "review", "train", "solve"):
            setting = "override a config key, as in rules.stack=2000; may be repeated"
            add("--set", metavar="KEY=VALUE", action="append", default=[], help=setting)
        if name in ("exploit", "ask"):
            add(
                "--set",
                metavar="KEY=VALUE",
                action="append",
                default=[],
                help="change a rule, as in rules.seats=3",
            )
        if name in playing:
            add("--workers", metavar="N", type=int, help="processes; by default all cores")
        if name in ("run", "resume"):
            add("--cluster", metavar="URL", help="a Dask scheduler, as tcp://HOST:PORT")
        if name in (*playing, "standings", "ask", "replay", "showdown", "equity", "spot"):
            add("--json", metavar="FILE", help="write JSON; - puts it alone on stdout")
        if name in ("run", "resume", "standings"):
            add("--csv", metavar="FILE", help="write the standings as CSV; - is stdout")
        if name in ("run", "resume", "standings", "compare", "review"):
            add("--details", action="store_true", help="print the styles, matrices and glossaries")


def _add_episodes(parser: ArgumentParser, meaning: str) -> None:
    # `--games` would swallow a `--game` given by mistake.
    parser.add_argument("--episodes", "--hands", metavar="N", help=meaning)


def _add_field(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--field", metavar="AGENT", nargs="+", action="extend", default=[], help=meaning
    )
