"""What the baseball domain knows about the game: pitch types, contexts and run values."""

from .. import domains as domains  # first, because it and these modules import each other
