"""Samplers that take the unknowns in turns, for models that have very many."""
