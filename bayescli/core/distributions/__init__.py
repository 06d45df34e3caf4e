"""Distributions, each vectorised over groups."""
