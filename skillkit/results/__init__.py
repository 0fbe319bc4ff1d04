"""Results: how they are stored, read back and printed."""
