"""What a regression says."""

import math
from collections.abc import Sequence

from bayescli.errors import suggestion
from bayescli.text import counted, exact, listing, show

OVERFLOW = "the squares of these values overflow; rescale the largest columns"
OUT_OF_RANGE = "the columns or the priors differ too much in size to compute with; rescale them to be nearer to 1"
NO_TERMS = "the formula has no terms to estimate"
NO_ROWS = "there are no rows to fit"
TWO_INTERCEPT_PRIORS = "Intercept and centred_Intercept are one unknown, seen at two places; give a prior for one"
NO_ROWS_TO_SPARE = (
    "no rows are left over to learn the noise from, so the posterior is null; "
    "more rows, --sigma or a prior would give one"
)
EXACT_FIT = "The fit is exact: nothing is left to learn the noise from, so sigma and every interval's width are 0."
TIED_RESPONSES = (
    "so many rows lie exactly on one fit, as when most values are tied, that the posterior of sigma piles up at 0 and "
    "is improper; give --sigma, or another family"
)
NO_NOISE_LEFT = "the fit is exact, so the posterior of sigma piles up at 0 and is improper; give --sigma"
GROUPS_LEAVE_NO_NOISE = "the groups explain all but a millionth of the spread, so sigma cannot be found; give --sigma"
KNOWN_NOISE_TOO_SMALL = (
    "--sigma is under a millionth of the response's spread, which a model with group terms cannot resolve; "
    "check its units"
)
EXPONENTIATED = "Coefficients are exponentiated; a mean or sd is given only where the tails are known to allow one."
LOO_NEEDS_POSTERIOR = "--loo needs a whole posterior, with noise, and the rows that it came from"
LOO_NEEDS_SPARE_ROWS = (
    "some row alone determines a coefficient, so under a flat prior it cannot be left out; give --prior auto"
)
NULL_OF_A_RATIO = (
    "--null takes the coefficient itself, so 0 stands for a ratio of 1; to test a coefficient above 0, leave out --exp"
)
INTERCEPT_MADE_PROPER = (
    "the data are separated, and a flat intercept would leave no posterior under so heavy-tailed a prior; "
    "it was given the prior of --prior auto, on which the slopes' tails depend"
)
ONE_LEVEL = "the response has only one level, so there is nothing to order; name the others with --levels"
BOUNDED_CUTS = "the cuts' prior must reach over the whole line, as normal:0,5 or t:3,0,2.5 does"


def empty_end_level(levels: Sequence[str]) -> str:
    return f"no row has the level {listing(levels)}, so a flat prior cannot place the outer cut; give --prior auto"


def no_spread_to_scale(expression: str) -> str:
    return f"{expression} divides by a standard deviation of 0"


def nothing_varies(grouping: str) -> str:
    return f"the group term of {grouping} has nothing that varies"


def unseen_level(level: str, factor: str, known: Sequence[str]) -> str:
    return f"the fit has never seen '{level}' in {factor}; its levels are {listing(known)}"


def named_twice(row: str) -> str:
    return f"two rows would be named '{row}'; rename that column, write it as I({row}), or drop a repeated term"


def no_such_row(row: str, rows: Sequence[str]) -> str:
    return f"there is no row '{row}' to give a prior; {suggestion(row, rows)}"


def no_dirichlet(row: str) -> str:
    return f"a Dirichlet is no prior for {row}, or for any coefficient"


def not_for_a_scale(prior: str) -> str:
    return f"{prior} cannot be the prior of a standard deviation or a shape, which is positive"


def improper_scale(row: str) -> str:
    if not row.startswith(("sigma", "sd_", "prior_")):
        return f"the posterior of {row} is improper, as the data never rule out a huge one; leave it its default prior"
    return (
        f"the posterior of {row} is improper: too few rows or levels for its prior; "
        f"give it a proper one, such as {row}=halfnormal:1"
    )


def dependent(columns: Sequence[str]) -> str:
    if len(columns) == 1:
        return f"{columns[0]} never varies, so a flat prior cannot estimate it; drop it, or give --prior ridge"
    return (
        f"{listing(columns, 12)} are linearly dependent, so a flat prior cannot tell them apart; "
        "drop one, or give --prior ridge"
    )


def _less(variable: str, origin: float) -> str:
    return f"{variable}-CENTRE" if math.isnan(origin) else f"{variable}{-origin:+.15g}"


def lost_digits(column: str, parts: Sequence[tuple[str, float, int]]) -> str:
    """`parts` are the variables that the column multiplies, each with a central value and its power."""
    factors = [
        (f"({_less(name, origin)})" if origin else name) + (f"^{power}" if power > 1 else "")
        for name, origin, power in parts
    ]
    return (
        f"{column} loses too many digits to rounding, as the data lie far from 0 for their spread; "
        f"subtract a central value inside every power and product, as in I({'*'.join(factors)})"
    )


def far_pivot(grouping: str, variable: str, origin: float) -> str:
    return (
        f"the slopes of {variable} by {grouping} turn about {variable} = 0, far outside the data, which can press "
        f"their sd towards 0; write I({_less(variable, origin)}) for {variable} in that term, or let them "
        f"correlate with the intercepts: ({variable}|{grouping})"
    )


def separated(columns: Sequence[str]) -> str:
    return (
        f"the data are separated by {listing(columns)}: some outcomes are predicted perfectly, so under a flat prior "
        "the posterior is improper; give a proper one, such as --prior auto"
    )


def separated_beside_flat(column: str, flat: Sequence[str]) -> str:
    return (
        f"the data are separated by {column}, and its prior's tails are too heavy for a flat prior on {listing(flat)}: "
        f"the posterior is improper; give a proper one there too, such as --prior '{flat[0]}=cauchy:0,10'"
    )


def too_few_rows(rows: float, coefficients: int) -> str:
    return (
        f"{counted(rows, 'row')} cannot determine {counted(coefficients, 'coefficient')} under a flat prior, "
        "so all is null; continue with more rows, or give --prior ridge"
    )


def mode_needs_fixed_scales(scales: Sequence[str], can_be_fixed: bool) -> str:
    cure = "give --sigma, and a prior such as laplace:0,1" if can_be_fixed else "leave it out, and read the column map"
    return f"--map-only needs every scale fixed, and {listing(scales)} is not; {cure}"


def no_mode(prior: str) -> str:
    return f"The {prior}'s density is infinite at 0, so the coefficients have no map."


def conflict(columns: Sequence[str]) -> str:
    return (
        f"the prior conflicts with the data for {listing(columns)}; check their units, or use a prior that scales "
        "itself (auto, ridge, lasso)"
    )


def overdispersed(factor: float, family: str, wider_family: str) -> str:
    cure = f"give --family {wider_family}" if wider_family else "add a term (1|id) for a column that names each row"
    return (
        f"the counts' variance is {show(factor, 3)} times what a {family} model allows, so these intervals are too "
        f"narrow; {cure}"
    )


def evidence_as_saved(response: str) -> str:
    return f"log_evidence is for {response} itself, as this result was saved; fit it again to weigh it against others."


def null_needs_prior(row: str) -> str:
    return f"--null tests {row} against its prior, which must be proper; give one, as in --prior '{row}=normal:0,1'"


def null_of_known(row: str) -> str:
    return f"--sigma makes {row} known, so it is no unknown for --null to test; leave out one of the two"


def null_outside(row: str, value: float) -> str:
    return f"--null {row}={exact(value)} is not a value that {row} can have"


def cannot_fix(row: str, rows: Sequence[str]) -> str:
    cure = suggestion(row, rows) if rows else "this model has neither"
    return f"--null fixes a coefficient or a scale, and '{row}' is none; {cure}"


def null_moves_with_origin(row: str, sd: str) -> str:
    return (
        f"{row} depends on the predictors' origin, and its default prior is at their means; "
        f"to test it, give its term a prior of its own, as in --prior '{sd}=exponential:1'"
    )


def nothing_to_draw(rows: list[str]) -> str:
    return (
        f"the prior on {listing(rows)} is flat, so it implies nothing; with --prior-only give --prior auto, "
        "or a distribution for each such row"
    )


PRIOR_ONLY = "These are the priors alone. The data set only the scale of any default prior."
PRIORS_ALONE = "the priors alone, which no data can be added to; fit again without --prior-only"
