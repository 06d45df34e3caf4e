"""The likelihood of a whole data set: from its rows or from sums, its maximum, and a cheap stand-in for it."""
