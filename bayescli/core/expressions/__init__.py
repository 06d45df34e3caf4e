"""Expressions as trees, with their values and derivatives. Nothing in one is ever executed."""
