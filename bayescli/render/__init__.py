"""From a Result to text and pictures."""
