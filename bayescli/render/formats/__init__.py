"""A result's rows and facts as text."""
