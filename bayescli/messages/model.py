"""What is said of a model that the user has written."""

from collections.abc import Sequence

from bayescli.errors import nearest, suggestion
from bayescli.text import counted, exact, listing, percent, quoted

NEEDS_A_NAME = "the left of = must be a name, such as d or p[g]; for logit(p) = x, write p = expit(x)"
ROW_IS_TAKEN = "row is the column that numbers the rows; choose another name"
INDEXED_BY_A_LABEL = "on the left, an index is a column, and gives one value for each of its labels, as in a[g]"
STRAY_LABEL = 'a label in quotes is compared with a column, as in arm == "B", or is an index, as in a["B"]'
NO_UNKNOWN = "the model has no unknown; give one a prior, as in 'mu ~ normal(0, 10)'"
LAG_IN_A_PRIOR = "lag() is for an observed statement; what has one value for each label cannot use it"
IMPROPER_IN_MIXTURE = "a mixture cannot weigh flat() or logflat(); give that part a proper prior"
IMPROPER_OBSERVATION = "flat() and logflat() are priors, and cannot be what data are drawn from"
CENSORED_BY_AN_UNKNOWN = "censored= must be known from the data, as in censored=status == 0"
COUNTS_WITH_AMOUNTS = "a mixture cannot weigh a count's probability against a density; only point() mixes with both"
LIST_BESIDE_COLUMN = "a list cannot be matched with the rows of the data; make it a column"
EMPTY_RANGE = "this distribution has no values, because its lower end is not below its upper end"
NOWHERE_POSSIBLE = (
    "the data are impossible, or a parameter is out of its range, at every value that was tried from the priors; "
    "check each distribution's parameters, and the priors' units"
)
NO_TARGET = "this model observes nothing, so it has nothing to predict or to leave out; `bayes summarize` shows it"
NO_FORMULA_FOR_MEAN = "--mean-only has no formula for a truncated distribution; leave it out, and read the mean"


def named_like_a_column(name: str) -> str:
    return f"{name} is a column of the data, so it cannot be defined as well; choose another name"


def indexed_column(name: str) -> str:
    return f"{name} is a column; to observe it, leave out the index, and for an unknown, choose another name"


def model_without_data(name: str, unused: Sequence[str]) -> str:
    return f"{name} is not a column, so no data bear on it or on its parameters; {suggestion(name, unused)}"


def not_observed(names: Sequence[str]) -> str:
    return f"No data bear on {listing(name.strip() for name in names)}, which the data have no column for."


def not_a_test(text: str, value: float, place: str) -> str:
    return f"{_at(place)}censored= needs 0 or 1, not {exact(value)}; write a test, such as censored={text} == 1"


def defined_twice(name: str) -> str:
    return f"{name} is defined twice; to observe a value or a function of a column, put that itself on the left of ~"


def cycle(names: Sequence[str]) -> str:
    return f"{names[0]} depends on itself: {' needs '.join(names)}"


def given_itself(name: str) -> str:
    return f"{name} is drawn given {name} itself; for an earlier row, write lag({name}, 1)"


def undefined(name: str, known: Sequence[str], has_data: bool) -> str:
    what = "is neither a column nor defined by a statement" if has_data else "is not defined, and no data were given"
    cure = suggestion(name, known) if nearest(name, known) else f"if it is unknown, give it a prior: '{name} ~ ...'"
    return f"{name} {what}; {cure}"


def needs_a_column(function: str) -> str:
    return f"{function}() works over rows or labels, and this is one number"


def not_indexed(name: str) -> str:
    return f"{name} has no value for each label; define it with an index, or use it without one"


def no_label_column(name: str, columns: Sequence[str]) -> str:
    cure = suggestion(name, [*columns, "row"]) if columns else "no data were given"
    return f"labels come from a column of the data, and {name} is none; {cure}"


def no_such_label(column: str, label: str, labels: Sequence[str]) -> str:
    return f"the column {column} has no label {quoted(label)} in the model's data; {suggestion(label, labels)}"


def nearly_a_column(name: str, column: str) -> str:
    return (
        f"{name} would be an unknown; if the column '{column}' is meant, spell it so, and if not, choose another name"
    )


def nothing_observed(name: str, columns: Sequence[str]) -> str:
    return f"nothing in the data is observed, for {name} is not a column; {suggestion(name, columns)}"


def depends_on_rows(name: str, column: str, unused: Sequence[str]) -> str:
    cure = f"; if it is meant to be a column, {suggestion(name, unused)}" if unused else ""
    return f"{name} is one unknown, but depends on {column or 'a list'}; for one in each row, write {name}[row]{cure}"


def censored_unknown(name: str) -> str:
    return f"censored= marks observed rows, and {name} is not a column; to bound an unknown, write lower="


def uninformed_and_improper(name: str) -> str:
    return f"no data bear on {name}, so its improper prior leaves it no distribution; give it a proper one"


def many_discrete(name: str) -> str:
    return (
        f"{name} is a discrete unknown for each label, and only single ones are summed over; "
        "for a hidden class of each row, write mixture(w, A, B)"
    )


def atom_in_prior(name: str) -> str:
    return f"the prior of {name} mixes exact values with a density, as only mixture(w, point(x), B) of one unknown may"


def unknown_on_the_left(name: str) -> str:
    return f"the left of ~ is one name, or data alone, and this holds the unknown {name}; move it to the right"


def observed_without_unknown(name: str, is_column: bool) -> str:
    cure = f"; {name} is a column of the data, so an unknown needs another name" if is_column else ""
    return f"{name} is observed, but its distribution has no unknown to learn about{cure}"


def unequal_lists(lengths: Sequence[int]) -> str:
    return f"the lists in one statement must be equally long, not {' and '.join(map(str, lengths))}"


def label_without_rows(column: str, index: str, label: str) -> str:
    return f"{column} has no value for {quoted(label)}, which never occurs in the column {index}"


def varies_within(column: str, index: str, label: str, place: str) -> str:
    return f"{place}: {column} must be the same in every row of each {index}, and it varies within {quoted(label)}"


def _at(place: str) -> str:
    return f"{place}: " if place else ""


def undefined_by_data(place: str) -> str:
    return f"{_at(place)}part of this statement is undefined, as the log of a negative number or 0 / 0 is"


def out_of_range(family: str, parameter: str, allowed: str, value: float, place: str) -> str:
    return f"{_at(place)}the {parameter} of {family} must be {allowed}, not {exact(value)}"


def needs_whole(family: str, parameter: str, name: str) -> str:
    cure = "check the order of the parameters, or give it a prior such as integer()"
    return f"the {parameter} of {family} cannot depend on {name}, which is continuous; {cure}"


def impossible_value(name: str, value: float, family: str, place: str) -> str:
    held = f"{name} is {exact(value)}, which" if place else exact(value)
    return f"{_at(place)}{held} is impossible under this {family} distribution"


def prior_excludes_data(name: str, least: float, most: float) -> str:
    return f"this statement needs {name} between {least:g} and {most:g}, which its prior rules out"


def ruled_out(name: str, share: float, family: str, parameter: str, allowed: str) -> str:
    return (
        f"The {parameter} of {family} must be {allowed}, which rules out {percent(share)} of the prior of {name}. "
        "The evidence counts that against the model, unless the prior has lower= or upper=."
    )


def point_of_an_unknown(name: str) -> str:
    return f"the point() of {name} must be a number; to make it equal to something unknown, write = for ~"


def too_many_states(names: Sequence[str], count: float, rows: int) -> str:
    size = f"{count:,.0f} values" + (f" for each of {counted(rows, 'row')}" if rows > 1 else "")
    return (
        f"summing over {listing(names)} takes {size}, past the limit of a million values and ten million in all; "
        "narrow the range, as with upper=, or use a continuous prior"
    )


def undefined_at_times(name: str, is_unknown: bool) -> str:
    if is_unknown:
        return f"a parameter of {name} can be out of its range; bound the unknowns in it with lower= or upper="
    return f"{name} is undefined for some values of its unknowns; bound them with lower= or upper=, or use if()"


def improper(name: str, is_endless: bool, has_improper_prior: bool) -> str:
    where = "far out" if is_endless else "towards its bound"
    cure = "give it a proper prior" if has_improper_prior else "the data may be fitted exactly; bound it with lower="
    return f"the posterior is improper, because the data do not hold {name} back {where}; {cure}"


def no_joint_mode(name: str) -> str:
    return f"--map-only needs a fixed scale for {name}, or the joint mode is where that scale is 0; leave it out"


def no_single_mode(name: str) -> str:
    return f"the posterior has no single highest point in {name}; leave out --map-only, or give it a narrower prior"


def no_such_null(name: str, unknowns: Sequence[str]) -> str:
    cure = suggestion(name, unknowns) if unknowns else "this model has none"
    return f"--null needs a single unknown that the data bear on, and {name} is none; {cure}"


def null_of_improper(name: str) -> str:
    return f"a Bayes factor needs a proper prior on {name}"


def null_outside(name: str, value: float) -> str:
    return f"--null puts {name} at {exact(value)}, which its prior or the data rule out"


def which_target(names: Sequence[str], asked: str | None) -> str:
    problem = "several statements are observed" if asked is None else f"{asked} does not name one observed statement"
    return f"{problem}; give --target, as one of {listing(names)}"


def needed_for_new_label(column: str) -> str:
    return f"a label that the fit has not seen needs the column {column} too"


def undefined_prediction(place: str, mean_only: bool) -> str:
    cause = ", or has no mean" if mean_only else ""
    return f"{_at(place)}the distribution of a new value is undefined at some of the posterior's draws{cause}"
