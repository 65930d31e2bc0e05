"""Hands as plain values, read from and written to hand histories."""
