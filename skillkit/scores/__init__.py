"""A darts player's noise from scores alone, after Tibshirani, Price and Taylor, "A statistician plays darts" (2011)."""
