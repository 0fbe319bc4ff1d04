"""Defaults that the command line shows without importing anything slow."""

DEFAULT_METHOD = "jeeds"
DEFAULT_BETA = 0.95
