"""What is asked of a solved model."""
