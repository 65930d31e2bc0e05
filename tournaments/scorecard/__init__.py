"""`compare`, `bench` and `exploit`: an agent against another, a fixed ladder, or its best reply."""
