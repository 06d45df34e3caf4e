"""What the samplers say."""

from collections.abc import Sequence
from enum import Enum

from bayescli.text import counted, listing

NOWHERE_POSITIVE = (
    "the data are impossible, to all the digits of a double, wherever the priors allow; "
    "check the priors' units, or rescale the data"
)
IMPROPER_EVIDENCE = "log_evidence is undefined, because a prior is improper."
NULL_NOT_CONVERGED = "the sampler did not converge on the model with the --null value, so there is no Bayes factor"
BEYOND_DOUBLES = (
    "the likelihood overflows where the priors put the unknowns; check the units of the priors and of any --null"
)


class Trouble(Enum):
    """Why a sampler gave up: the likely cause, and a cure."""

    DISAGREEMENT = (
        "the chains disagree on {row}, which the data and priors may leave almost undetermined; "
        "give it a narrower prior, or simplify the model"
    )
    SLOWNESS = "{row} moves too slowly for the effective size; give it a narrower prior, or ask for a lower --ess"
    DIVERGENCE = (
        "many steps diverged, as where a scale nears zero or the data are separated, and {row} suffers most; "
        "give priors that are narrower, or have lighter tails"
    )
    HUMPS = (
        "the posterior has several humps, which could not be weighed, and they differ most in {row}; "
        "a prior probably conflicts with the data, so widen it or check its units"
    )


def not_converged(trouble: Trouble, row: str) -> str:
    return "the likely cause: " + trouble.value.format(row=row)


def no_overlap(fact: str) -> str:
    return f"{fact} is null, because there are too many unknowns for the draws to estimate it."


def far_hump(rows: Sequence[str]) -> str:
    return f"A light, far hump is too seldom drawn to pin down the mean or sd of {listing(rows)}."


def rough_loo(rows: int, limit: float, bias: float) -> str:
    return (
        f"elpd_loo may be about {bias:g} too high, which is within its standard error: {counted(rows, 'row')} "
        f"(Pareto k over {limit:g}) would move the fit far if left out."
    )


def no_loo(rows: int, limit: float) -> str:
    return (
        f"elpd_loo is too unreliable to give: {counted(rows, 'row')} (Pareto k over {limit:g}) would move the fit too "
        "far if left out"
    )


def not_one_to_one(fact: str, response: str) -> str:
    return f"{fact} is undefined for the column in the file, because {response} is not smooth and one-to-one in it."


def warming_up(window: int) -> str:
    return f"sampling: warm-up, round {window}"


def sampling(least: float, wanted: float, rhat: float) -> str:
    return f"sampling: effective size {least:.0f} of {wanted:.0f}, R-hat {rhat:.3f}"


def weighing(error: float) -> str:
    return f"estimating the evidence: error {error:.2g}"
