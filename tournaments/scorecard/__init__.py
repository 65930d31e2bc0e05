"""One agent against fixed yardsticks: a ladder of opponents, and the best reply to it."""
