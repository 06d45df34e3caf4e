"""Array types, and the two ways in which we spread work over arrays."""

import itertools
import os
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, Generic, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array: TypeAlias = NDArray[Any]
THREADS = min(4, os.cpu_count() or 1)
_In = TypeVar("_In")
_Out = TypeVar("_Out")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def floats(values: ArrayLike) -> Array:
    return np.atleast_1d(np.asarray(values, dtype=float))


def quietly(function: _Function) -> _Function:
    """For code that relies on IEEE infinities and NaN, such as the log of a zero density."""
    return np.errstate(all="ignore")(function)


def spans(length: int, size: int) -> list[slice]:
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def consecutive(sizes: list[int], start: int = 0) -> list[slice]:
    """Slices of these sizes, end to end."""
    ends = itertools.accumulate(sizes, initial=start)
    return [slice(first, last) for first, last in itertools.pairwise(ends)]


def in_parallel(function: Callable[[_In], _Out], items: Sequence[_In]) -> list[_Out]:
    """numpy and scipy release the GIL in their loops, so threads help."""
    if len(items) < 2:
        return [function(item) for item in items]
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(THREADS, initializer=partial(np.seterr, **np.geterr()))
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class Cached(Generic[_Out]):
    """As functools.cached_property, which before Python 3.12 makes all instances, and so all threads, share a lock."""

    def __init__(self, compute: Callable[[Any], _Out]) -> None:
        self.compute = compute

    def __get__(self, instance: object, owner: type) -> _Out:
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


def distinct(values: Array) -> Array:
    """As np.unique, which would import numpy.ma."""
    return values.ravel()[distinct_rows(values.reshape(-1, 1))[0]]


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """The position of one row of each kind, and each row's kind. Faster than np.unique(axis=0)."""
    order = np.lexsort(table.T) if table.shape[1] else np.arange(len(table))
    ordered = table[order]
    starts = np.ones(len(table), dtype=bool)
    starts[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    kinds = np.empty(len(table), dtype=np.intp)
    kinds[order] = np.cumsum(starts) - 1
    return order[starts], kinds


def nan_as_impossible(logs: Array) -> Array:
    """A log density that cannot be computed counts as that of a zero density."""
    return np.where(np.isnan(logs), -np.inf, logs)


def log_sum_exp(logs: Array, axis: int | None = None) -> Array:
    top = np.nan_to_num(np.max(logs, axis=axis, keepdims=True), neginf=0.0, posinf=0.0)
    with np.errstate(divide="ignore", over="ignore"):
        return np.asarray(np.log(np.exp(logs - top).sum(axis=axis, keepdims=True)) + top).squeeze(axis)


@cache
def _gauss_rule(order: int) -> tuple[Array, Array]:
    return np.polynomial.legendre.leggauss(order)


def gauss_panels(breaks: Array, order: int = 8) -> tuple[Array, Array]:
    """Gauss-Legendre nodes and weights between the breaks, which run along the first axis."""
    nodes, weights = _gauss_rule(order)
    shape = (1, order) + (1,) * (breaks.ndim - 1)
    half = (breaks[1:] - breaks[:-1])[:, None] / 2
    points = breaks[:-1, None] + half * (1 + nodes.reshape(shape))
    flat = (-1, *breaks.shape[1:])
    return points.reshape(flat), (half * weights.reshape(shape)).reshape(flat)
