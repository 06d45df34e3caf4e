"""Successes and failures, in every form that people give them."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.dispersion import row_spreads
from bayescli.core.numerics.arrays import Array
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.read.arguments import numbers
from bayescli.read.settings import Roles
from bayescli.read.shapes.counts import refuse_unused_count
from bayescli.read.shapes.shape import (
    ColumnChoice,
    OtherShapeError,
    Shape,
    cannot_tell,
    is_identifier,
    labelled,
    rows_of,
    typed_batch,
    usual,
)
from bayescli.read.tables.cells import EITHER_OUTCOME, OUTCOMES, column_key, kind_of, label
from bayescli.read.tables.chunks import Batch, Coded
from bayescli.read.tables.conditions import Condition
from bayescli.read.tables.fields import Field
from bayescli.text import exact, listing

if TYPE_CHECKING:
    from bayescli.read.tables.table import Table

_USUAL_NAMES = {
    "successes": ("successes", "success", "conversions", "heads", "wins", "hits", "k"),
    "failures": ("failures", "failure", "tails", "losses", "misses"),
    "trials": ("trials", "n", "total", "visitors", "attempts"),
}
_MOST_STRAYS = 2
"""Among outcomes, so many other numbers may be mistakes or codes. With more, the column holds values."""
_SEQUENCE = re.compile("[HT]+|[YN]+", re.IGNORECASE)


class TrialsShape(Shape):
    roles = ("successes", "failures", "trials", "outcome", "success")
    example = "3/10, 3 7, heads=3 tails=7 or HTTH"

    def reduce(self, batch: Batch) -> Statistics:
        rows, columns = rows_of(batch), ("successes", "failures")
        if "failures" not in batch.numbers:
            total = rows.total(batch.numbers["successes"])
            return Statistics(rows.keys, columns, np.stack([total, rows.size(batch.rows) - total], axis=1))
        rows, (successes, failures) = rows.tallied(*(batch.numbers[name] for name in columns))
        totals = Statistics(rows.keys, columns, np.stack([rows.total(successes), rows.total(failures)], axis=1))
        trials = totals.values.sum(axis=1)
        return totals.beside(row_spreads(rows, successes, successes + failures, totals["successes"], trials))

    def from_arguments(self, words: list[str], roles: Roles) -> Batch | None:
        flags = _count_flags(roles)
        if not words and len(flags) > 1 and all(map(numbers.is_number, flags.values())):
            _refuse_outcome_beside(flags, roles)
            return _completed(typed_batch({role: [numbers.whole(text, f"--{role}")] for role, text in flags.items()}))
        if not words or flags or roles.outcome:
            return None
        words = numbers.items(words)
        names, data = labelled(words)
        if all(numbers.ratio(word) or (names and _SEQUENCE.fullmatch(word)) for word in data):
            if roles.success and (letters := labels_in(words)):
                _check_among(roles.success, letters)
            successes, trials = zip(*(_successes_in_trials(word, roles.success) for word in data))
            return _completed(typed_batch({"successes": list(successes), "trials": list(trials)}, names))
        if all(map(numbers.is_number, data)) and (names or len(data) == 2 or set(data) - {"0", "1"}):
            counts = [numbers.whole(word, "a count") for word in data]
            if names:
                return _from_labels(names, counts, roles.success)
            if len(counts) != 2:
                raise OtherShapeError(
                    f"bare counts come as successes and failures, and these are {len(counts)}; write K/N"
                )
            return typed_batch({"successes": [counts[0]], "failures": [counts[1]]})
        if not names and all(_SEQUENCE.fullmatch(word) for word in data):
            data = list("".join(data))
        if not names and all(word.lower() in OUTCOMES or word.lower() == EITHER_OUTCOME for word in data):
            return typed_batch({"successes": _outcomes(data, roles.success)})
        return None

    def plan(self, table: Table, roles: Roles) -> ColumnChoice:
        given = _count_flags(roles)
        _refuse_outcome_beside(given, roles)
        if roles.outcome:
            column, value = table.condition(roles.outcome, "--outcome")
            if value and roles.success and (value.operator, value.value) != ("=", label(roles.success)):
                raise BayesError(f"--outcome {roles.outcome} says what a success is, so leave --success out")
            return _outcome_plan(table, column, roles.success if value is None else value)
        constants = {
            r: numbers.whole(t, f"--{r}") for r, t in given.items() if numbers.is_number(t) and not table.has(t)
        }
        named = {role: table.find(text, f"--{role}") for role, text in given.items() if role not in constants}
        columns = _found_counts(table, named, constants)
        if columns and len(columns) + len(constants) > 1:
            fields = {role: Field(column, "count") for role, column in columns.items()}
            return ColumnChoice(fields, partial(_with_constants, constants))
        if given:
            raise BayesError(f"--{next(iter(given))} needs one more of --successes, --failures and --trials")
        return _lone_column_plan(table, roles, columns)


def labels_in(words: list[str]) -> list[str]:
    """What typed data call their outcomes: the labels among which a success may be named. 3/10 and 3 7 have none."""
    names, data = labelled(numbers.items(words))
    if all(map(numbers.is_number, data)) and (names or len(data) == 2):
        return names or []
    outcomes = [word for word in data if not numbers.ratio(word)]
    return list("".join(outcomes)) if all(map(_SEQUENCE.fullmatch, outcomes)) else outcomes


def is_name_of_count(name: str) -> bool:
    return any(name in names for names in _USUAL_NAMES.values())


def _count_flags(roles: Roles) -> dict[str, str]:
    return {role: text for role, text in roles.given().items() if role in _USUAL_NAMES}


def _refuse_outcome_beside(counts: dict[str, str], roles: Roles) -> None:
    if roles.outcome and counts:
        raise BayesError(f"--outcome and --{next(iter(counts))} are two ways to give the data; choose one")


def _found_counts(table: Table, named: dict[str, str], constants: Collection[str]) -> dict[str, str]:
    """The columns that were named, and up to two roles in all: by usual names, or by being the only ones that fit."""
    columns = dict(named)
    for role, names in _USUAL_NAMES.items():
        if len(columns) + len(constants) < 2 and role not in (*named, *constants):
            free = [name for name in table.free(*columns.values()) if table.kind(name) != "outcome"]
            if found := usual(free, names, f"--{role}"):
                columns[role] = found
    known = [*columns, *constants]
    if len(known) > 1:
        return columns
    numeric = [name for name in table.free(*columns.values()) if table.kind(name) == "number"]
    if known in (["failures"], ["trials"]):
        counts = [name for name in numeric if not is_identifier(name)]
        # Zeros and ones beside an `n` may be outcomes with their frequencies.
        if len(counts) == 1 and not _holds_outcomes(table, counts[0]):
            columns["successes"] = counts[0]
    elif not known and not table.first.has_header and len(numeric) == 2:
        columns["successes"], columns["failures"] = numeric
    return columns


def _lone_column_plan(table: Table, roles: Roles, named: dict[str, str]) -> ColumnChoice:
    free = table.free()
    # Beside outcomes, an `n` is no number of trials.
    named = {role: column for role, column in named.items() if column_key(column) != "n"}
    if len(free) > 1 and named.keys() <= {"successes"} and table.first.has_header:
        fitting = [name for name in free if _holds_outcomes(table, name) and not is_identifier(name)]
        if roles.success:
            fitting = [name for name in free if label(roles.success) in map(label, table.sample(name))]
        # Beside other numbers, zeros and ones could as well be counts.
        rivals = [n for n in free if table.kind(n) == "number" and n not in fitting and not is_identifier(n)]
        if len(fitting) == 1 and rivals:
            refuse_unused_count(table, *fitting)
        free = fitting if len(fitting) == 1 and (not rivals or table.reading.count_column) else free
    if len(free) != 1:
        raise cannot_tell(table, "the data", "--outcome (and --count), or --successes with --trials or --failures")
    sample = [cell.strip() for cell in table.sample(free[0]) if kind_of(cell) != "missing"]
    is_sequence = bool(sample) and len(sample[0]) > 1 and _SEQUENCE.fullmatch(sample[0]) and not roles.success
    if is_sequence or (sample and numbers.ratio(sample[0]) and not numbers.ratio(roles.success or "")):
        return ColumnChoice({"counts": Field(free[0], "label")}, _from_texts)
    if not roles.success and table.kind(free[0]) == "text":
        raise OtherShapeError(f"say which of {listing(dict.fromkeys(sample))} is a success, with --success LABEL")
    others = [cell for cell in sample if numbers.is_number(cell) and float(cell) not in (0, 1)]
    are_values = 2 * len(others) > len(sample) or len(set(others)) > _MOST_STRAYS
    if not roles.success and table.kind(free[0]) == "number" and are_values:
        raise OtherShapeError(
            f"{listing(others, most=3)} are not outcomes; give --success LABEL, or --successes {free[0]} --trials N"
        )
    return _outcome_plan(table, free[0], roles.success)


def _holds_outcomes(table: Table, column: str) -> bool:
    words = {cell.strip().lower() for cell in table.sample(column) if kind_of(cell) != "missing"}
    return bool(words) and words <= {*OUTCOMES, EITHER_OUTCOME}


def _outcome_plan(table: Table, column: str, value: Condition | str | None) -> ColumnChoice:
    refuse_unused_count(table, column)
    field = Field(column, "outcome", value, may_mean_zero=True)
    return ColumnChoice(
        {"outcome": field}, lambda batch: batch._replace(numbers={"successes": batch.numbers["outcome"]})
    )


def _with_constants(constants: dict[str, int], batch: Batch) -> Batch:
    filled = {role: np.full(batch.rows, float(value)) for role, value in constants.items()}
    return _completed(batch._replace(numbers=batch.numbers | filled))


def _completed(batch: Batch) -> Batch:
    """Successes and failures, from any two of them and the trials."""
    counts: dict[str, Array] = batch.numbers
    if "trials" not in counts:
        return batch
    trials = counts["trials"]
    known, other = ("successes", "failures") if "successes" in counts else ("failures", "successes")
    rest = trials - counts[known]
    batch.refuse(rest < 0, lambda row: f"more {known} ({exact(counts[known][row])}) than trials ({exact(trials[row])})")
    batch.refuse(
        counts.get(other, rest) != rest, lambda row: f"successes and failures do not add up to {exact(trials[row])}"
    )
    return batch._replace(numbers={known: counts[known], other: rest})


def _successes_in_trials(text: str, success: str | None = None) -> tuple[int, int]:
    if not _SEQUENCE.fullmatch(text):
        return numbers.successes_in_trials(text, "each count")
    if success:
        return text.count(label(success)), len(text)
    return sum(letter in "HY" for letter in text.upper()), len(text)


def _from_texts(batch: Batch) -> Batch:
    codes, texts = batch.labels["counts"]
    pairs = []
    for code, text in enumerate(texts):
        try:
            pairs.append(_successes_in_trials(text))
        except BayesError as error:
            raise BayesError(f"{batch.place(int((codes == code).argmax()))}: {error}") from None
    successes, trials = np.array(pairs, dtype=float)[codes].T
    return batch._replace(numbers={"successes": successes, "failures": trials - successes})


def _check_among(success: str, labels: list[str]) -> None:
    if label(success) not in labels:
        raise BayesError(f"--success {success} is not among the labels {listing(dict.fromkeys(labels))}")


def _outcomes(words: list[str], success: str | None) -> list[float]:
    if success is not None:
        _check_among(success, words)
        return [float(word == label(success)) for word in words]
    keys = list(map(column_key, words))
    meanings = OUTCOMES | {EITHER_OUTCOME: float("f" in keys)}
    meanings |= dict.fromkeys(_USUAL_NAMES["successes"], 1.0) | dict.fromkeys(_USUAL_NAMES["failures"], 0.0)
    if not all(key in meanings for key in keys):
        raise OtherShapeError(
            f"say which of {listing(Coded.of(words).values)} is a success, as in --success {words[0]}"
        )
    return [meanings[key] for key in keys]


def _from_labels(names: list[str], counts: list[int], success: str | None) -> Batch:
    keys = list(map(column_key, names))
    totals = [key in _USUAL_NAMES["trials"] and not (key == "n" and "y" in keys) for key in keys]
    if len(names) == 2 and sum(totals) == 1 and success != names[totals.index(True)]:
        part = totals.index(False)
        is_success = _outcomes([names[part]], success)[0] if success else keys[part] not in _USUAL_NAMES["failures"]
        role = "successes" if is_success else "failures"
        return _completed(typed_batch({role: [counts[part]], "trials": [counts[1 - part]]}))
    outcomes = np.array(_outcomes(names, success))
    return typed_batch({"successes": [outcomes @ counts], "failures": [(1 - outcomes) @ counts]})
