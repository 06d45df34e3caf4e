"""The `state` of a saved result: to it from the core's fits, and back. docs/saved-results.md has the format."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import orjson

from bayescli import limits
from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.fit import Fit
from bayescli.core.diagnosis.theorem import Rate, Survey, Test
from bayescli.core.spec import Priors, Spec
from bayescli.core.statistics import Statistics
from bayescli.errors import BayesError
from bayescli.result import FORMAT

if TYPE_CHECKING:
    from bayescli.read.tables.source import Source

State = dict[str, Any]


class Saved(NamedTuple):
    name: str
    command: str
    state: State

    @property
    def kind(self) -> str:
        return str(self.state.get("kind", ""))

    @contextmanager
    def opened(self, *kinds: str) -> Iterator[State]:
        if self.kind not in kinds:
            why = "this command cannot continue" if self.kind else "saves no posterior"
            raise BayesError(f"{self.name} is a result of `bayes {self.command}`, which {why}")
        try:
            yield self.state
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise BayesError(f"{self.name} is damaged: its state cannot be read ({error})") from error


def names_a_file(text: str) -> bool:
    return (
        text == "-" or os.path.exists(text) or text.lower().endswith((".json", ".gz")) or text.startswith(("/", "./"))
    )


def load(path: str | Source) -> Saved:
    from bayescli.read.tables.source import Source

    source = Source(path) if isinstance(path, str) else path
    not_ours = BayesError(f"{source.name} is not a result saved by `bayes --json` or --state")
    if source.is_parquet or not source.start().lstrip().startswith(b"{"):
        raise not_ours
    text = source.everything(limits.SAVED_BYTES, f"bytes in the saved result {source.name}")
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        if source.is_saved_result():
            raise BayesError(f"{source.name} is damaged, or holds more than one result: {error}") from error
        raise not_ours from error
    if not (
        isinstance(document.get("state"), dict) and isinstance(document.get("format"), int) and "command" in document
    ):
        raise not_ours
    if document["format"] > FORMAT:
        raise BayesError(f"{source.name} has format {document['format']}, from a newer release; upgrade bayescli")
    return Saved(source.name, str(document["command"]), document["state"])


def finite(values: Any) -> Any:
    array = np.array(values, dtype=float)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array


def texts(values: Any) -> list[str]:
    if not isinstance(values, list) or set(map(type, values)) - {str}:
        raise ValueError("a label is not text")
    return values


def priors_state(priors: Priors) -> State:
    return {row: spec._asdict() for row, spec in priors.items()}


def priors_from(state: State) -> Priors:
    return {
        row: Spec(str(spec["name"]), tuple(finite(spec["parameters"]).tolist()), tuple(texts(spec["labels"])))
        for row, spec in state.items()
    }


def distributions_state(specs: dict[str, Spec]) -> State:
    return {"kind": "distributions", "distributions": priors_state(specs)}


def distributions_from(saved: Saved) -> dict[str, Spec]:
    with saved.opened("distributions") as state:
        return priors_from(state["distributions"])


def fit_state(fit: Fit) -> State:
    statistics = fit.statistics
    return {
        "kind": "update",
        "family": fit.family.name,
        "priors": priors_state(fit.priors),
        "history": sorted(fit.history),
        "groups": statistics.keys,
        "columns": statistics.columns,
        "values": statistics.values,
    }


def fit_from(saved: Saved) -> Fit:
    with saved.opened("update") as state:
        empty = Fit.start(family_named(state["family"]), priors_from(state["priors"]))
        statistics = Statistics(
            texts(state["groups"]), texts(state["columns"]), finite(state["values"]), empty.statistics.moments
        )
        counts = np.delete(statistics.values, [count + 1 for count in statistics.moments], axis=1)
        if (counts < 0).any() or set(empty.statistics.columns) - set(statistics.columns) or not statistics.keys:
            raise ValueError("its counts are impossible")
        return Fit(empty.family, empty.priors, statistics, frozenset(texts(state["history"])))


def survey_state(survey: Survey) -> State:
    rates = {name: rate._asdict() for name, rate in survey.test._asdict().items()}
    return {"kind": "survey", "positives": survey.positives, "tested": survey.tested, "prior": survey.prior} | rates


def survey_from(saved: Saved) -> Survey:
    def pair(values: Any) -> tuple[float, float]:
        first, second = finite(values).tolist()
        return first, second

    with saved.opened("survey") as state:
        rates = (state[name] for name in Test._fields)
        test = Test(
            *(Rate(*pair([rate["yes"], rate["no"]]), rate["counts"] and pair(rate["counts"])) for rate in rates)
        )
        return Survey(int(state["positives"]), int(state["tested"]), test, pair(state["prior"]))
