def test_a_verdict_does_not_hide_that_one_side_was_disqualified(command, write):
    bot = write("mute.py", "class Mute:\n    def act(self, view):\n        pass\n")
    forfeit = "--set", "on_fault=forfeit", "--set", "max_faults=1"
    done = command("compare", "always-call", bot, "--episodes", 100, *forfeit)
    assert "mute had 1 fault, and was disqualified" in done.stderr


def test_a_freezeout_of_two_is_heads_up(command):
    freezeout = "--set", "format=freezeout", "--episodes", 4
    assert "4 tournaments heads-up" in command("compare", "random", "maniac", *freezeout).stdout
