"""What statements mean, apart from any numbers: which names are unknowns, and what depends on what."""
