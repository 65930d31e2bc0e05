"""The training of `champion`."""
