"""Example files and the fitted models that ship with skillkit."""
