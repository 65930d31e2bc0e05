"""Configs as people type them."""

import pytest

from envs.inputs.errors import InputError
from tournaments.config.loading import load

FREEZEOUT = "game: poker\nformat: freezeout\nagents: [{type: random, copies: 4}]\n"


@pytest.mark.parametrize(
    "line",
    [
        "payouts: [1,200, 800]",
        "payouts: [2000, 1,200]",
        "payouts: 1,200, 800",
        "payouts: [1,000,500]",
        "payouts: [62,5, 37,5]",
        "rules: {stack: [1,500, 2000, 900]}",
        "rules: {stack: 1,500}",
        "rules: {blinds: [1,000]}",
        "levels: [500/1,000, 1,000/2,000]",
    ],
)
def test_a_comma_that_may_be_inside_a_number_is_named(write, line):
    with pytest.raises(InputError, match=r'c\.yaml:4: .*the comma in "\S*\d,\d'):
        load(write("c.yaml", FREEZEOUT + line))


@pytest.mark.parametrize(
    "words",
    [
        ("check", "sit-and-go", "--set", "payouts=[1,200, 800]"),
        ("check", "sit-and-go", "--set", "payouts=1,200, 800"),
        ("check", "poker6", "--set", "agents.0={type: scripted, actions: [raise 1,500, call]}"),
        ("ask", "random", "--stacks", "1,050,2,050"),
    ],
)
def test_so_is_one_on_the_command_line(command, words):
    done = command(*words)
    assert done.returncode == 2 and 'the comma in "' in done.stderr


@pytest.mark.parametrize(
    ("written", "shares"),
    [
        ("[300,200]", (60, 40)),
        ("[500,300,200]", (50, 30, 20)),
        ("[50,30, 20]", (50, 30, 20)),
        ("1,200/800", (60, 40)),
        ('["1,200", 800]', (60, 40)),
        ("\n- 1,200\n- 800", (60, 40)),
    ],
)
def test_clear_lists_are_read(write, written, shares):
    assert load(write("c.yaml", f"{FREEZEOUT}payouts: {written}")).game.payouts == shares


def test_short_forms_play_as_the_long_ones(write, result_of):
    short = "levels: [10/20, 200/400]\nstop: decided"
    long = "levels: [{blinds: [10, 20], hands: 20}, {blinds: [200, 400]}]\nstop: {decided: true}"
    words = "--seed", 1, "--episodes", 40, "--workers", 1
    first, second = (
        result_of("run", write("c.yaml", FREEZEOUT + each), *words) for each in (short, long)
    )
    assert first == second


def test_a_level_has_its_own_big_blind_ante(write, command, tmp_path):
    levels = "levels: [{blinds: 5/10, hands: 1}, {blinds: 10/20, big_blind_ante: true}]"
    config = write("c.yaml", FREEZEOUT.replace("random", "always-call") + levels)
    command(
        "run",
        config,
        "--seed",
        1,
        "--episodes",
        4,
        "--set",
        "rules.stack=200",
        "--history",
        "h.phhs",
    )
    text = (tmp_path / "h.phhs").read_text()
    assert "antes = [0, 0, 0, 0]\nblinds_or_straddles = [5, 10, 0, 0]" in text
    assert "antes = [0, 20, 0, 0]\nblinds_or_straddles = [10, 20, 0, 0]" in text
    assert command("replay", "--verify", "h.phhs").returncode == 0


def test_a_checkouts_path_finds_the_bundled_config_anywhere(gelt):
    done = gelt("check", "configs/poker6.yaml")
    assert done.returncode == 0 and "the bundled one is used" in done.stderr
