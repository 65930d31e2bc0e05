"""Agents for Kuhn and Leduc poker."""
