"""The HTML report: one page, made from a run's summary and its highlights."""
