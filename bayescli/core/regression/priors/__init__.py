"""A regression's priors, and the registry of those whose scale is learned. Each of these loads when it is used."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from bayescli.core.spec import Spec

if TYPE_CHECKING:
    from bayescli.core.regression.priors.shrinkage import Shrinkage

SHRINKAGES = ("hierarchical", "ridge", "lasso", "horseshoe")
KEYWORDS = {name: Spec(name) for name in ("flat", "auto", *SHRINKAGES)}


def shrinkage_named(name: str) -> Shrinkage:
    shrinkage: Shrinkage = import_module(f"{__name__}.{name}").SHRINKAGE
    return shrinkage
