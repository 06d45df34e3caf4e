"""The registry of regression families. Each is the class `RESPONSE` in its own module, which loads when it is used."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayescli.core.regression.responses.response import Response

RESPONSES = (
    "gaussian",
    "binomial",
    "poisson",
    "student",
    "negative-binomial",
    "gamma",
    "weibull",
    "ordinal",
)


def response_named(name: str) -> type[Response]:
    if name not in RESPONSES:
        raise KeyError(name)
    response: type[Response] = import_module(f"{__name__}.{name.replace('-', '_')}").RESPONSE
    return response
