"""What is said about continuing, merging and solving fits."""

SHARED_HISTORY = "these results share history, so merging would count some data twice; give only the later"
SHARED_BATCH = "these results share a --batch-id, so merging would count that batch twice"
DIFFERENT_MODELS = "these results began from different priors or models, so they cannot be merged"
MERGED_GROUPS = "results with groups and without groups cannot be merged"
UNLABELLED_DATA = "the earlier result has groups and the new data have none; label them, or give --by"
UNNAMED_CATEGORIES = "categories are matched by name, and only one of the earlier result and the data has names"
STEPS_OF_GROUPS = "--steps follows one posterior, and the earlier result has groups"

ONE_SIDE_GROUPED = "only one of the earlier result and the new data has --by groups"
CANNOT_CONTINUE = (
    "only a Gaussian model without group terms, or scale() inside an expression, can be continued; "
    "give all the files at once, and save with --json"
)
OTHER_NOISE = "a model with another --sigma, which it keeps; leave yours out"
NO_ROWS = "there are no rows to fit, and no earlier result"
TOO_FEW_TO_PREDICT = "the fit has too few rows to predict from"
OTHER_DRAWS = "the saved result is damaged: its draws are not those of its model"


def too_many_batches(limit: int) -> str:
    return (
        f"more than {limit:,} batch ids, which is the limit; once none of them can be retried, "
        "delete the key `batches` from the saved state"
    )


def other_family(own: str, asked: str) -> str:
    return f"a {own} model, not a {asked} one"


def other_formula(text: str) -> str:
    return f"a model of the formula '{text}', and a fit continues only its own"


def in_group(label: str, cause: str) -> str:
    return f"in group {label}: {cause}"


def left_null(cause: str) -> str:
    return f"{cause}; its figures are null"


def unknown_group(label: str) -> str:
    return f"the fit has no group '{label}'"
