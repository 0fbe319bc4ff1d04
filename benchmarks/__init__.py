"""Benchmarks beside NumPy and SciPy baselines, and accuracy studies."""
