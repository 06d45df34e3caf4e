"""Arrays, special functions, roots, peaks and integrals. Nothing here knows statistics."""
