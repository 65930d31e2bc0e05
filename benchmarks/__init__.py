"""Speed and memory beside the peers, and studies that are too long for the tests."""
