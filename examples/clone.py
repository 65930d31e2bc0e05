"""Make a dataset of `champion`'s play, teach it to a network, and score that clone.

python examples/clone.py [STEPS]    # each adds 1,024 decisions; needs the "rl" extra
"""

import sys

import torch
from torch.nn import Linear, ReLU, Sequential
from torch.nn.functional import cross_entropy

import agents
import envs
import tournaments

STEPS = int(sys.argv[1]) if sys.argv[1:] else 500
OPTIONS = {"summary": True, "raise_sizes": ["min", 0.33, 0.375, 0.67, 0.75, 1.33, 1.5, 2.67, 3]}
torch.manual_seed(1)

champion, tables = agents.make("champion"), envs.self_play("poker", 1024, seats=2, **OPTIONS)
step, rows = tables.reset(seed=1), []
for _ in range(STEPS):
    chances = torch.tensor(agents.probabilities(champion, step.views, **OPTIONS)).float()
    rows.append((torch.tensor(step.observations), torch.tensor(step.masks), chances))
    step = tables.step(torch.multinomial(chances, 1)[:, 0])
seen, legal, chances = map(torch.cat, zip(*rows, strict=True))

hidden = Linear(tables.observation_size, 128), ReLU(), Linear(128, 128), ReLU()
network = Sequential(*hidden, Linear(128, len(tables.action_names)))
optimizer = torch.optim.Adam(network.parameters())
for epoch in range(8):
    optimizer.param_groups[0]["lr"] = 0.004 * (1 - epoch / 8)
    for at in torch.randperm(len(chances)).split(512):
        optimizer.zero_grad()
        cross_entropy(network(seen[at]).masked_fill(~legal[at], -1e9), chances[at]).backward()
        optimizer.step()


def policy(observations, masks):
    return network(torch.tensor(observations)).masked_fill(~torch.tensor(masks), -1e9).softmax(1)


clone = agents.from_policy(policy, name="clone", probabilities=True, **OPTIONS)
for opponent in ("champion", "tight-aggressive"):
    print(tournaments.compare(clone, opponent, hands=400 * STEPS, stop={}, seed=2, workers=1))
