"""Figures for reports, with matplotlib, which is optional."""
