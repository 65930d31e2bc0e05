"""What it takes to sit at a table, and the dealer who asks each player in turn."""
