"""What users type: numbers, distributions, priors and formulas."""
