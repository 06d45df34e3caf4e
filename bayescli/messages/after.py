"""Of derived rows, checks and weighing."""

from bayescli.errors import suggestion
from bayescli.text import counted, listing, percent

NOTHING_TO_CHECK = "there are no rows to check"
CANNOT_REPLICATE = "the model gives no value for some of these rows, since a parameter is out of its range there"
NO_POSTERIOR_TO_CHECK = "the fit has no posterior for these rows; fit it again, with more rows or proper priors"


def unknown_category(name: str) -> str:
    return f"the fit has no category '{name}'"


def undefined_observation(name: str, place: str) -> str:
    return f"{name} is undefined at {place}"


NEEDS_A_ROW = "this uses no row of the result; put a row's name in `backticks` if it reads as a number"
NEEDS_LABELS = "this needs rows that share a name, such as a[x] and a[y], to run over"
OTHER_LABELS = "these rows have other labels than the rest of the expression runs over"
NOT_OF_ROWS = "this has no meaning for the rows of a result; to name a row with odd signs, use `backticks`"


def no_such_row(name: str, rows: list[str]) -> str:
    return f"the result has no row '{name}'; {suggestion(name, rows)}"


def row_exists(name: str) -> str:
    return f"the result has a row '{name}' already; choose another name"


def undefined_in_draws(name: str, share: float) -> str:
    return f"{name} is undefined or infinite in {percent(share)} of the draws; guard it with if(), abs() or max()"


IN_ORDER = (
    "The results count the same trials in different ways, so each log_evidence here is that of the single outcomes, "
    "without binomial coefficients."
)
OTHER_MEASURE = "one gives a density where the other gives a probability, as for a count or a censored time"
OTHER_VALUES = "their values differ"
OTHER_ROWS_LEFT_OUT = "The results leave out different rows, so their leave-one-out scores cannot be compared."


def other_sizes(first: float, second: float) -> str:
    if 1 in (first, second):
        return (
            f"one is of a total, and the other of {counted(max(first, second), 'row')} (for counts in rows, "
            "regress 'y ~ 1' --family poisson does what update gamma does)"
        )
    return f"they have {first:,.0f} and {second:,.0f} (a missing value, --where or lag() leaves rows out)"


def other_observations(first: str, second: str, difference: str) -> str:
    return f"{first} and {second} are not on the same observations: {difference}; fit both to the same ones"


def other_columns(columns: dict[str, str]) -> str:
    named = listing(f"{name} of {column}" for name, column in columns.items())
    return f"the results are of different columns ({named}); be sure that those hold the same observations"


def without_evidence(names: list[str]) -> str:
    return f"There is no evidence for {listing(names)}: it takes proper priors that were not fitted to the data."


def without_scores(names: list[str]) -> str:
    return (
        f"There are no leave-one-out scores for {listing(names)}: they take a fit with --loo that finds them reliable."
    )


def nothing_to_weigh(of_evidence: str, of_scores: list[str]) -> str:
    cure = " ".join(of_scores) or "Give proper priors, such as --prior auto, or fit them all with --loo."
    return f"these results cannot be weighed. {of_evidence} {cure}"


def rests_on_defaults(unknowns: list[str]) -> str:
    return (
        f"The Bayes factor rests on the width of the default prior for {listing(unknowns)}. A prior ten times as "
        "wide can cost its model a factor of ten, which leave-one-out hardly feels; state priors that you believe."
    )


def unpaired(names: list[str]) -> str:
    return f"The rows of {listing(names)} are in another order or counted otherwise, so their scores cannot be paired."


NO_AVERAGE = "the mean response is undefined or infinite for some rows at that value"
