"""What is asked of a fitted regression: predictions, scores, ratios, and checks."""
