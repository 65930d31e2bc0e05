"""Hold'em in words, pictures and charts."""
