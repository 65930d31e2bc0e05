"""`champion`: a network for no-limit hold'em at every table, and the self-play that trains it."""
