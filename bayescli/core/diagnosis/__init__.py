"""Bayes' theorem for tests, hypotheses and surveys."""
