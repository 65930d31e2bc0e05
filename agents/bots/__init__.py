"""Users' bots: Python classes, and programs that speak a protocol."""
