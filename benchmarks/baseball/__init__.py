"""Studies of the baseball domain on a season of Statcast files."""
