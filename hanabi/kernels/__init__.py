"""Hanabi's Numba kernels. Each takes an array of game states (`state.GAME`) and arrays with a row per game.

They trust their input: callers check moves, decks and hands first.
"""
