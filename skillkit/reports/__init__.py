"""`skillkit report`. Figures are described once, as `Chart`s; a browser or Matplotlib then draws them."""
