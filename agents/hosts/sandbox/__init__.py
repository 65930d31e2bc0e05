"""The sandbox: a server that forks a confined process for each match, and watches it."""
