"""Fitted models and examples that ship with skillkit."""
