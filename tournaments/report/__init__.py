"""The HTML report: notes taken during a run, and the page made from them and the result."""
