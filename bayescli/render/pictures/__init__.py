"""A result as a figure, in the terminal or in a file."""
