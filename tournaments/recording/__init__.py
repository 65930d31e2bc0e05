"""What is noted during play: highlights for the report, and hand histories."""
