"""Defaults that the command line shows without importing Numba."""

DEFAULT_BOT = "conventional"
BEST = "best"
SIMULATED_GAMES = 1000
EVALUATED_GAMES = 5000
