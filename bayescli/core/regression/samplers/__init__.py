"""Samplers that use the normal fast path to propose their moves."""
