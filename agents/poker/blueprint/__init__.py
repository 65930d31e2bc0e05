"""Heads-up no-limit hold'em, solved over buckets of cards and a few bet sizes."""
