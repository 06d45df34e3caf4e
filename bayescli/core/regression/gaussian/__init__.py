"""The fast path: models that are normal, given their scales."""
