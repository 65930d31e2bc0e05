"""Train a Leduc player by self-play in a loop of your own, and draw how it improves.

    python examples/self_play.py [--rounds 100] [--out curve.png]

It needs the "rl" extra. The method is the plainest policy gradient, with an entropy bonus.
"""

import argparse

import numpy as np
import torch
from matplotlib.figure import Figure

import agents
import envs
import tournaments

GAME, OPPONENT = "leduc", "cfr"
TABLES, STEPS = 512, 16  # of one round
CHECKS, HANDS = 10, 20_000  # how often to evaluate, and on what budget

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--rounds", type=int, default=100)
parser.add_argument("--out", default="curve.png")
arguments = parser.parse_args()

torch.manual_seed(1)
tables = envs.self_play(GAME, TABLES, seed=1, summary=True)
network = torch.nn.Sequential(
    torch.nn.Linear(tables.observation_size, 64),
    torch.nn.ReLU(),
    torch.nn.Linear(64, len(tables.action_names)),
)
optimizer = torch.optim.Adam(network.parameters(), lr=0.01)


def policy(observations, masks):
    logits = network(torch.as_tensor(observations)).masked_fill(~torch.as_tensor(masks), -1e9)
    return torch.distributions.Categorical(logits=logits)


# The agent holds the network itself, so it always plays with the latest weights.
agent = agents.from_policy(lambda *seen: policy(*seen).probs, probabilities=True, summary=True)
step, curve = tables.reset(), []

for number in range(arguments.rounds + 1):
    if number % max(arguments.rounds // CHECKS, 1) == 0 or number == arguments.rounds:
        # `stop={}` plays the whole budget, and one seed gives every check the same deals.
        options = {"game": GAME, "hands": HANDS, "stop": {}, "seed": 1, "workers": 1}
        mine = tournaments.compare(agent, OPPONENT, **options).standing
        curve.append((number * TABLES * STEPS, mine.score, mine.low, mine.high))
        print(f"round {number}: {mine.score:.3f} chips a hand ({mine.low:.3f} to {mine.high:.3f})")

    # Play. One network decides for whichever seat is to act at each table.
    played = []
    for _ in range(STEPS):
        choice, seats = policy(step.observations, step.masks), step.seats
        actions = choice.sample()
        step = tables.step(actions.numpy())
        played.append((choice.log_prob(actions), choice.entropy(), seats, step.done, step.rewards))

    # Learn. Going backwards, each decision gets what its seat won at the end of that hand.
    # The last decisions of a round, whose hands are still under way, are left out.
    payoffs, has_ended, loss = np.zeros_like(step.rewards), np.zeros(TABLES, bool), 0.0
    for log_probabilities, entropies, seats, done, rewards in reversed(played):
        payoffs[done], has_ended[done] = rewards[done], True
        won = torch.as_tensor(payoffs[np.arange(TABLES), seats])
        loss -= (won * log_probabilities + 0.3 * entropies)[torch.tensor(has_ended)].sum()
    optimizer.zero_grad()
    (loss / (TABLES * STEPS)).backward()
    optimizer.step()

decisions, scores, lows, highs = zip(*curve, strict=True)
figure = Figure(layout="constrained")
axes = figure.subplots()
axes.plot(decisions, scores, marker="o", label="score")
axes.fill_between(decisions, lows, highs, alpha=0.25, label="95% interval")
axes.axhline(0, color="grey", linewidth=1)
axes.set(xlabel="decisions played", ylabel=f"chips a hand against {OPPONENT}")
axes.legend()
figure.savefig(arguments.out)
print(f"The curve is in {arguments.out}.")
