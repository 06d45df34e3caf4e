"""What `predict` needs of a saved fit that predicts from new rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.errors import BayesError
from bayescli.read.tables.new_rows import NEW_LABEL, NewRowsTable
from bayescli.text import listing


class RowPredictor(NamedTuple):
    lead: dict[str, str]
    response: str
    table: NewRowsTable | None
    posterior: Callable[[], Posterior]
    average: Callable[[], dict[str, Array]]
    """For each group's key, draws of the mean response over its rows: (chains, draws). Both read the table anew."""
    converged: bool
    lacks_draws: bool
    """A larger effective size is asked for than the saved draws were made for."""
    fitted_labels: Mapping[str, set[str]]
    """Of each column of groups."""
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    tail_index_of_means: Callable[[], float] = lambda: math.inf


def unseen_groups(predictor: RowPredictor) -> list[str]:
    """Notes on the rows that were last read. A mistyped label would otherwise pass for a new group unremarked."""
    notes = []
    for column, fitted in predictor.fitted_labels.items():
        given = predictor.table.labels_in(column) if predictor.table else []
        if unseen := [label for label in given if label not in fitted]:
            notes.append(f"The fit has not seen {listing(unseen)} in {column}, so each is taken as a new group.")
    return notes


def refuse_piped_rows(is_piped: bool, words: list[str]) -> None:
    """The fit has come through the pipe, so the rows cannot."""
    if is_piped and (not words or "-" in words):
        raise BayesError(
            "this fit predicts from new rows; give COL=VALUE or their file, as in `bayes predict - new.csv`"
        )


def with_new_groups(table: NewRowsTable | None, columns: Sequence[str], contrasted: str) -> list[str]:
    """Give each row a group of its own in those of these columns that are absent. Returns a note, if any are."""
    absent = [name for name in columns if name.casefold() != contrasted.casefold() and not (table and table.has(name))]
    if table:
        for name in absent:
            table.supply(name, NEW_LABEL)
    return [f"No {listing(absent)} was given, so each row is of a new one."] if absent else []
