"""Of derived rows, checks and weighing."""

NOTHING_TO_CHECK = "there are no rows to check"
CANNOT_REPLICATE = "the model gives no value for some of these rows, since a parameter is out of its range there"
NO_POSTERIOR_TO_CHECK = "the fit has no posterior for these rows; fit it again, with more rows or proper priors"


def unknown_category(name: str) -> str:
    return f"the fit has no category '{name}'"


def undefined_observation(name: str, place: str) -> str:
    return f"{name} is undefined at {place}"
