"""Rows that sum up others: how they are found, and checked against the rows that they cover."""
