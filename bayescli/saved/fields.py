"""The fields that several kinds of state hold. Each reader raises ValueError on what is not valid."""

import math
from typing import Any

import numpy as np

from bayescli.core.spec import Priors, Spec
from bayescli.saved.document import State

_MOST_SAVED_NUMBERS = 2_000_000
"""About 40 MB of JSON."""
_FEWEST_SAVED_DRAWS = 250
"""Of each chain, for its diagnostics."""


def saved_stride(chains: Any) -> int:
    """Of very many draws, only one in so many is saved."""
    return int(min(math.ceil(chains.size / _MOST_SAVED_NUMBERS), max(chains.shape[2] // _FEWEST_SAVED_DRAWS, 1)))


def finite(values: Any) -> Any:
    array = np.array(values, dtype=float)
    if not np.isfinite(array).all():
        raise ValueError("a number is missing")
    return array


def number(value: Any, least: float = -np.inf) -> float:
    if type(value) not in (int, float) or value < least:
        raise ValueError("a number is missing or out of range")
    return float(value)


def shaped(values: Any, *shape: int) -> Any:
    array = finite(values)
    if array.shape != shape and (array.size or math.prod(shape)):
        raise ValueError("a list of numbers has the wrong size")
    return array.reshape(shape)


def flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("a flag is neither true nor false")
    return value


def texts(values: Any) -> list[str]:
    if not isinstance(values, list) or set(map(type, values)) - {str}:
        raise ValueError("a label is not text")
    return values


def priors_state(priors: Priors) -> State:
    return {row: spec._asdict() for row, spec in priors.items()}


def priors_from(state: State) -> Priors:
    return {
        row: Spec(str(spec["name"]), tuple(map(number, spec["parameters"])), tuple(texts(spec["labels"])))
        for row, spec in state.items()
    }
