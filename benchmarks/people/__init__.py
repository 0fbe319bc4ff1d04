"""Studies of the estimators on real players, and on simulated ones with their quirks."""
