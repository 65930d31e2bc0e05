import subprocess
import sys

SCRIPT = """
import tournaments
from envs.native import compiler
from envs.registry import make_game
from tournaments.execution.precompiling import score_no_tables

names, cached = [], compiler.cached
compiler.cached = lambda name, make: names.append(name) or cached(name, make)
score_no_tables(make_game("poker"))
print(len(names))
tournaments.run("poker6", hands=6, workers=1)
print(sum(name.startswith(("_add_all", "_count_all")) for name in names))
"""


def test_a_run_needs_the_very_code_that_is_compiled_ahead_of_it(environment):
    told = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
    assert told.split() == ["2", "2"]
