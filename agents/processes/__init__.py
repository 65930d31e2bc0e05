"""Child processes: starting them, talking to them, limiting and ending them."""
