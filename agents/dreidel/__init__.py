"""Compiled strategies for dreidel."""
