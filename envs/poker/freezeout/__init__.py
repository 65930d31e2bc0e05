"""Tournaments in which stacks carry over and the blinds rise."""
