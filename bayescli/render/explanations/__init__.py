"""A result in sentences: verdicts, and the arithmetic of --explain."""
