"""Distributions and priors as people type them: beta:8,12 or beta(8,12)."""

import re
from collections.abc import Iterable

from bayescli.core.spec import PARAMETERS, UNBOUNDED_PARAMETERS, Spec
from bayescli.errors import BayesError, suggestion
from bayescli.read.arguments.numbers import number
from bayescli.read.tables.cells import label
from bayescli.text import exact, quoted

_WRITTEN = re.compile(r"([A-Za-z_ -]+?)\s*(?::(.*)|\((.*)\))", re.DOTALL)
_LARGEST_SHAPE = 1e18
"""Well past any count that a double holds exactly, so no data can lead to a larger one."""


def looks_like_distribution(text: str) -> bool:
    return _WRITTEN.fullmatch(text.strip()) is not None


def parse_distribution(text: str, what: str = "the distribution", improper: bool = False) -> Spec:
    """With `improper`, a beta's or gamma's parameters may be 0."""
    if not (match := _WRITTEN.fullmatch(text.strip())):
        raise BayesError(f"{what} {quoted(text)} is not written like normal:0,1; {_usage(text)}")
    name = re.sub("[-_ ]", "", match[1].lower())
    if name not in PARAMETERS:
        raise BayesError(f"no distribution '{match[1]}'; {suggestion(name, PARAMETERS)}")
    return parse_parameters(name, match[2] or match[3] or "", what, improper)


def parse_parameters(name: str, text: str, what: str, improper: bool = False) -> Spec:
    parts = [part.rpartition("=") for part in text.split(",")]
    labels, names = [label(part[0]) for part in parts], PARAMETERS[name]
    if name != "dirichlet" and len(parts) != len(names):
        raise BayesError(f"{what} {name}:{text} has the wrong number of parameters; {_usage(name)}")
    values = [number(part[2], what) for part in parts]
    if name == "dirichlet":
        if any(labels) and not (all(labels) and len(set(labels)) == len(labels)):
            raise BayesError(f"{what} must name each category once, or none: {quoted(text)}")
        spec, names = Spec(name, tuple(values), tuple(filter(None, labels))), names * len(values)
    else:
        given = {key or usual: value for key, usual, value in zip(labels, names, values)}
        if given.keys() != set(names):
            raise BayesError(f"{what} {name}:{text} names the wrong parameters; {_usage(name)}")
        spec = Spec(name, tuple(given[key] for key in names))
    _check(spec, names, what, improper and name in ("beta", "gamma", "dirichlet"))
    return spec


def _check(spec: Spec, names: Iterable[str], what: str, zero_allowed: bool) -> None:
    for name, value in zip(names, spec.parameters):
        if name not in UNBOUNDED_PARAMETERS and (value < 0 or (value == 0 and not zero_allowed)):
            raise BayesError(f"{what} {spec} is no distribution: its {name} must be above 0, not {exact(value)}")
        if name in ("alpha", "beta", "shape", "df") and value and not 1 / _LARGEST_SHAPE <= value <= _LARGEST_SHAPE:
            raise BayesError(f"{what} {spec} is past the limit: its {name} must lie between 1e-18 and 1e18")
    if spec.name == "uniform" and spec.parameters[0] >= spec.parameters[1]:
        raise BayesError(f"{what} {spec} is no distribution: its low must be below its high")


def _usage(name: str) -> str:
    if name in PARAMETERS:
        return f"write {name}:{','.join(PARAMETERS[name]).upper()}"
    return suggestion(name, PARAMETERS)
