"""Simulated players, and experiments that measure the estimators on them."""
