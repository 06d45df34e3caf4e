"""Why no prior meets the stated beliefs."""

from bayescli.text import percent, show

WRONG_PAIR = "give one centre (--mean, --median or --mode) or bound, and one spread or another bound"
RULED_OUT = "the first rules out the second"


def quantile(below: float, value: float) -> str:
    return f"{percent(below, 6)} below {show(value, 6)}"


def out_of_range(family: str, belief: str, low: float, high: float) -> str:
    return f"no {family} distribution has {belief}: it lies between {show(low)} and {show(high)}"


def crossed(first: str, second: str) -> str:
    return f"no distribution has {first} and {second}: more must lie below the larger value"


def too_weak_for_mode(family: str, strength: str) -> str:
    return f"a {family} distribution of {strength} has no single mode; raise the strength"


def unreachable(family: str, first: str, second: str, why: str) -> str:
    return f"no {family} distribution has {first} and {second}: {why}"


def nearest_sd(sd: float, too_large: bool) -> str:
    return f"the sd would be {'at least' if too_large else 'at most'} {show(sd)}"


def nearest_share(value: float, share: float, too_large: bool) -> str:
    return f"the probability below {show(value, 6)} would be {'at least' if too_large else 'at most'} {percent(share)}"


def mean_shares(total: float) -> str:
    return f"the shares of --mean must add up to 1, not to {show(total, 8)}"


def too_few_categories(text: str) -> str:
    return f"{text} needs a number for each of two categories or more"
