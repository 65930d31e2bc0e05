"""Questions about chosen cards and situations."""
