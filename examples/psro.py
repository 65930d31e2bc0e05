"""Grow a population for Leduc poker by PSRO (Lanctot et al., 2017), and watch it get sounder.

    python examples/psro.py [--rounds 12] [--steps 150000] [--out runs/psro]

It needs the extras "rl" and "openspiel". Each round finds the population's best mixture with a
league, and adds a reply that is trained against that mixture.
"""

import argparse
import copy

import numpy as np
from open_spiel.python.algorithms.policy_aggregator import PolicyAggregator
from open_spiel.python.policy import TabularPolicy

import agents
import envs
import tournaments

EXPLORATION = 0.4  # the share of each mixture that is spread evenly, which steadies the replies

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--rounds", type=int, default=12)
parser.add_argument("--steps", type=int, default=150_000)
parser.add_argument("--out", default="runs/psro")
arguments = parser.parse_args()

game = envs.to_openspiel("leduc")
uniform = TabularPolicy(game)
views = [state.view() for state in uniform.states]
tables, entries = {"random": uniform}, [agents.from_openspiel(uniform, name="random")]
mixture = entries[0]
print(f"round 0: {tournaments.exploit(mixture, game='leduc').exploitability:.3f} chips a hand")

for number in range(1, arguments.rounds + 1):
    name, common = f"reply-{number}", {"seed": number, "workers": 1}
    learning = {"method": "learned", "steps": arguments.steps, "out": f"{arguments.out}/{name}"}
    tournaments.exploit(mixture, game="leduc", hands=2000, **learning, **common)

    # As a table, the reply can be mixed with the others, and plays at compiled speed.
    reply = agents.make({"type": "model", "path": f"{learning['out']}/policy.onnx"})
    chances = np.vstack([agents.probabilities(reply, view) for view in views])
    tables[name] = copy.copy(uniform)
    tables[name].action_probability_array = chances
    entries.append(agents.from_openspiel(tables[name], name=name))

    league = {"game": "leduc", "agents": entries, "ranking": "nash"}
    standings = tournaments.run(league, hands=10_000 * len(entries) ** 2, **common).standings
    members = [tables[row.name] for row in standings]
    weights = np.array([row.details["nash_weight"] for row in standings])
    shares = (1 - EXPLORATION) * weights + EXPLORATION / len(members)
    mixed = PolicyAggregator(game).aggregate([0, 1], [members] * 2, [shares] * 2)
    mixture = agents.from_openspiel(mixed, name="mixture")
    found = tournaments.exploit(mixture, game="leduc").exploitability
    print(f"round {number}: {found:.3f} chips a hand")
