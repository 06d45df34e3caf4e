"""From a formula and rows to columns and sufficient statistics."""
