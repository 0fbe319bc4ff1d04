"""What the baseball domain knows about the game: pitch types, contexts and run values."""
