"""Seasons: leagues whose results are kept by who played, so that only what is new is played."""
