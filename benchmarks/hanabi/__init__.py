"""Hanabi's benchmarks and the off-team paper's experiments."""
