"""One module for each command, with `add_arguments(parser)` and `execute(arguments)`.

They import NumPy, Numba and the rest inside `execute`, so that `--help` stays quick.
"""

DONE = 0
FAILED = 1
BAD_INPUT = 2
CHECK_SAID_NO = 3
INTERRUPTED = 130

COMMANDS: dict[str, dict[str, str]] = {
    "Compare agents": {
        "run": "play a tournament and print the standings",
        "compare": "play two agents until it is clear which is better",
        "bench": "play the fixed suite and print an agent's score card",
        "exploit": "measure how much a best reply wins against an agent",
    },
    "Write a bot": {
        "init": "write a starter config and bot",
        "check": "check a config, and try each of its bots",
        "agents": "list the built-in agents and their options",
    },
    "See the games": {
        "watch": "narrate one episode of a tournament",
        "play": "take a seat against a config's agents",
        "ask": "show what an agent does in a poker situation",
        "replay": "narrate and verify PHH hand histories",
        "showdown": "name poker hands and their winner",
        "equity": "work out the equity of poker hands or ranges",
    },
    "Train and solve": {
        "train": "train a policy with PPO",
        "solve": "solve heads-up no-limit poker for the blueprint agent",
    },
    "Stored runs": {
        "resume": "go on with a run that was stored with --out, or extend it",
        "standings": "print the standings of a stored run",
        "report": "write the web page of a stored run",
    },
}
