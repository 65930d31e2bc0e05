"""Run folders: a run's config and progress on disk, so that it can be read and resumed."""
