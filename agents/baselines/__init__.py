"""Simple agents for any game: random, heuristic and scripted."""
