"""`skillkit.batch`: the path of `estimate`, with each file read once and each group solved once."""
