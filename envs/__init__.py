"""The games: rules, compiled engines and their adapters."""
