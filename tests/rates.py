"""A diagnostic test's rates as simulated draws, and the quantiles by which to check a result."""

SHARES = [0.025, 0.5, 0.975]


def ends(row):
    return [row["lower"], row["median"], row["upper"]]


def rate(random, text, size):
    if "/" not in text:
        return float(text)
    k, n = map(int, text.split("/"))
    return random.beta(k + 1, n - k + 1, size)
