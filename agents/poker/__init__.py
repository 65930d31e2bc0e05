"""Compiled strategies for poker."""
