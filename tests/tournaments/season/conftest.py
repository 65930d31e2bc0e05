import contextlib

import pytest

from tournaments.season.ledger import SeasonFolder

BOT = """
class Bot:
    stateless = True

    def act_batch(self, views):
        return views.raise_pot(1) * (views.random() < {share}) * views.can_raise
"""


@pytest.fixture
def submit(write):
    """Put a bot that raises this share of the time into the folder of submissions."""
    return lambda name, share: write(f"bots/{name}.py", BOT.format(share=share))


@pytest.fixture
def configure(write):
    keys = {"game": "poker", "rules": {"seats": 2}, "seed": 1, "hands": 1200}
    keys["agents"] = [{"folder": "bots", "trusted": True}]  # which spares each match two processes
    return lambda **more: write("class.yaml", keys | more)


@pytest.fixture
def play(result_of, submit, configure):
    """Play a round. At first there are four bots, and so six pairings of 200 hands."""
    for name, share in {"ada": 0.1, "bo": 0.2, "cy": 0.4, "di": 0.6}.items():
        submit(name, share)
    configure()
    return lambda *words, season="s": result_of(
        "run", "class.yaml", "--season", season, "--workers", 1, *words
    )


@pytest.fixture
def interrupted(monkeypatch):
    """In this block, a round stops just before it stores its fourth chunk."""
    add_chunk = SeasonFolder.add_chunk

    def add_or_interrupt(self, note):
        if self.chunks == 3:
            raise KeyboardInterrupt
        add_chunk(self, note)

    @contextlib.contextmanager
    def block():
        with monkeypatch.context() as patch:
            patch.setattr(SeasonFolder, "add_chunk", add_or_interrupt)
            yield

    return block
