"""The sizes past which we refuse. docs/data.md lists them for users."""

from bayescli.errors import BayesError

LINE_BYTES = 16 * 2**20
COLUMNS = 100_000
GROUPS = 5_000_000
RESULT_ROWS = 20_000_000
SAVED_BYTES = 2**30
KEPT_NUMBERS = 200_000_000
COEFFICIENTS = 5_000
CROSSED_EFFECTS = 3_000
ORDERED_LEVELS = 101
ARMS = 1_000
LOOKS = 1_000
BATCH_IDS = 1_000_000
STATEMENTS = 500
MODEL_CHARACTERS = 200_000
MODEL_DEPTH = 150
UNKNOWNS = 10_000
MODEL_ROWS = 20_000
STATES = 1_000_000
STATES_TIMES_ROWS = 10_000_000
AVERAGED_VALUES = 4_000_000_000
COUNT = 2**53


def check(size: float, limit: int, what: str) -> None:
    if size > limit:
        raise BayesError(f"more than {limit:,} {what}, which is the limit")
