"""The saved format: a codec for each kind of fit. docs/saved-results.md describes it."""
