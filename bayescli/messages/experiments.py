"""What is said about comparisons."""

from bayescli.errors import suggestion
from bayescli.text import listing

NO_ARMS = "there are no arms; label the data (A=50/1000 B=65/1000), give --arm COL, or give a file for each"


def empty_arms(names: list[str]) -> str:
    return f"the arm {listing(names)} has no data, so it cannot be compared"


def one_arm(name: str) -> str:
    return f"a comparison needs two arms or more, and there is only {name}"


def unknown_control(control: str, names: list[str]) -> str:
    return f"there is no arm '{control}'; {suggestion(control, names)}"


def sampled(draws: int) -> str:
    return f"This model is sampled: each probability is within about {draws**-0.5:.1g}."
