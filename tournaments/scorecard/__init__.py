"""One agent against a fixed ladder of opponents, and against the best reply to it."""
