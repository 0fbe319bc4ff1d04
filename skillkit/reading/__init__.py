"""From users' files and data frames to a checked table of throws."""
