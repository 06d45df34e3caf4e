"""What maximum likelihood refuses, or leaves out."""

from collections.abc import Sequence

from bayescli.text import exact, listing

# What a family's values must be.
FINITE, POSITIVE, NOT_NEGATIVE = "finite", "above 0", "0 or more"
SHARES, COUNTS = "between 0 and 1", "whole numbers of 0 or more"

# Why a likelihood has no maximum.
NO_OBSERVATIONS = "there are no observations, so no estimate is likelier than another"
_NO_MAXIMUM = "the likelihood has no finite maximum: "
NO_EXPOSURE = _NO_MAXIMUM + "the total time or exposure is 0"
ALL_CENSORED = _NO_MAXIMUM + "every value is censored"
ALL_THE_SAME = _NO_MAXIMUM + "the values are all the same"
ONE_EVENT_VALUE = _NO_MAXIMUM + "the uncensored values are all the same, and no censored value is larger"
NOT_OVERDISPERSED = _NO_MAXIMUM + "the variance is not above the mean, so the size is infinite; use poisson"
NO_FAMILY = "no family fits"
SEARCH_FAILED = "the search for the likelihood's maximum did not settle; the values may differ in too few digits"

NOT_PROBABILITIES = "--at needs probabilities, which for categories add up to 1"
TAKEN_AS_COUNTS = (
    "The values are whole numbers from zero up, so the families of counts are ranked. A density cannot be ranked "
    "against their probabilities; to fit one, name it, as in `bayes mle normal`."
)


def of_groups(labels: Sequence[str], cause: str) -> str:
    """Data without groups have one empty label."""
    if not any(labels):
        return cause
    return f"for {'group' if len(labels) == 1 else 'groups'} {listing(labels)}, {cause}"


def outside(domain: str, value: float) -> str:
    return f"values must be {domain}, not {exact(value)}"


def unsuited(domain: str) -> str:
    return f"its values must be {domain}"


def left_out(family: str, cause: str) -> str:
    return f"{family} is left out: {cause}."


def ranked_without(family: str, cause: str) -> str:
    return f"{family} is not ranked, though it may fit best: {cause}"


def none_fits(notes: Sequence[str]) -> str:
    return f"{NO_FAMILY}; {' '.join(notes)}"
