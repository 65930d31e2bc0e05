"""Exact replies to a stateless agent, from the turn or the river on."""
