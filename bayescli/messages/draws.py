"""What draws could not support."""

from bayescli.text import listing


def unpinned(moment: str, rows: list[str]) -> str:
    return (
        f"No {moment} is given for {listing(rows)}: the tails are too heavy for the draws to pin it down. "
        "The median and the interval stand."
    )


def unresolved(rows: list[str]) -> str:
    return (
        f"For {listing(rows)}, a probability is too near 0 or 1 for the draws to resolve. "
        "It is given as a bound, one over the effective sample size from that end."
    )
