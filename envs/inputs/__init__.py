"""Reading what users type, and saying what is wrong with it."""
