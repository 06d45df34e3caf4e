"""The state of `diagnose --survey`."""

from typing import Any

from bayescli.core.diagnosis.theorem import Rate, Survey, Test
from bayescli.saved.document import State
from bayescli.saved.fields import finite


def encode(survey: Survey) -> State:
    rates = {name: rate._asdict() for name, rate in survey.test._asdict().items()}
    return {"positives": survey.positives, "tested": survey.tested, "prior": survey.prior} | rates


def decode(state: State) -> Survey:
    test = Test(*(_rate(state[name]) for name in Test._fields))
    return Survey(int(state["positives"]), int(state["tested"]), test, _pair(state["prior"]))


def _rate(state: State) -> Rate:
    yes, no = _pair([state["yes"], state["no"]])
    return Rate(yes, no, _pair(state["counts"]) if state["counts"] else None)


def _pair(values: Any) -> tuple[float, float]:
    first, second = finite(values).tolist()
    return first, second
