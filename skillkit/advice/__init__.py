"""Advice: where a player of a given noise should aim."""
