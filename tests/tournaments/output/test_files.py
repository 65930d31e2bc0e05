import pytest

CONFIG = {"game": "poker", "hands": 20, "agents": ["random", "always-call"]}


@pytest.mark.parametrize(
    "words",
    [
        ("run", "--json", "first.yaml", "c.yaml"),
        ("run", "--report", "bot.py", "c.yaml"),
        ("replay", "--json", "first.phh", "second.phh"),
    ],
)
def test_an_input_taken_for_an_options_value_is_not_overwritten(command, write, words):
    write("c.yaml", CONFIG)
    kept = write(words[2], "precious")
    done = command(*words)
    assert (done.returncode, kept.read_text()) == (2, "precious")
    assert "is not overwritten" in done.stderr


def test_a_history_replaces_an_older_one(command, write):
    older = write("hands.phhs", "older")
    assert command("run", write("c.yaml", CONFIG), "--history", older).returncode == 0
    assert "older" not in older.read_text()
