"""What can be asked of any fit: a function of its rows, a check against data, and its weight against others."""
