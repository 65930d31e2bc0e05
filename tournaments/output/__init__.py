"""Views of a result: the terminal and files."""
