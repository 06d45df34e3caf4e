"""Figures in the terminal: Braille dots where the encoding has them, else ASCII."""
