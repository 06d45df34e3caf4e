"""Linear, generalised linear and multilevel models."""
