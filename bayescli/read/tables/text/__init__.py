"""Delimited and printed text: its layout, its records, and the rows that are no data."""
