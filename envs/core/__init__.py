"""What every game is built from: tables, views, chance and the compiled loops."""
