"""From a compiled model to its posterior."""
