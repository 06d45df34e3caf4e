"""Distributions that are stated outright, as the rows of a posterior."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayescli.core.distributions.categories import draw_shares, joint_mode
from bayescli.core.distributions.named import distribution
from bayescli.core.joint_draws import independent_chains
from bayescli.core.numerics.arrays import Array
from bayescli.core.posterior import Posterior
from bayescli.core.spec import PARAMETERS, Spec
from bayescli.errors import BayesError
from bayescli.messages.beliefs import too_few_categories
from bayescli.messages.conjugate import JOINT_MODE

if TYPE_CHECKING:
    from bayescli.core.inference.settings import SamplerSettings


def stated_posterior(specs: dict[str, Spec], sampling: SamplerSettings | None = None) -> Posterior:
    """A row for each, by its name; a Dirichlet has one for each category."""
    names = [name for text, spec in specs.items() for name in _row_names(text, spec, alone=len(specs) == 1)]
    draws = partial(_draws, specs, sampling) if sampling else None
    posterior = Posterior(names, [distribution(spec) for spec in specs.values()], draws=draws)
    form, *other_forms = {spec.name for spec in specs.values()}
    if other_forms:
        return posterior
    values = np.concatenate([spec.parameters for spec in specs.values()]).reshape(len(names), -1)
    # A normal's parameters are columns already.
    columns = {name: column for name, column in zip(PARAMETERS[form], values.T) if name not in ("mean", "sd")}
    if form == "dirichlet" and len(specs) == 1:
        return replace(posterior, columns=columns | {"map": joint_mode(columns["alpha"])}, notes=[JOINT_MODE])
    return replace(posterior, columns=columns)


def _draws(specs: dict[str, Spec], sampling: SamplerSettings, random: np.random.Generator) -> Array:
    """The distributions are independent of each other; the shares of one Dirichlet are not."""

    def of_one(spec: Spec, count: int) -> Array:
        if spec.name == "dirichlet":
            return draw_shares(np.tile(spec.parameters, (count, 1)), random)
        return distribution(spec).sample(random, count)

    rows = sum(len(distribution(spec)) for spec in specs.values())
    return independent_chains(lambda count: np.hstack([of_one(spec, count) for spec in specs.values()]), rows, sampling)


def _row_names(text: str, spec: Spec, alone: bool) -> list[str]:
    if spec.name != "dirichlet":
        return [text]
    if len(spec.parameters) < 2:
        raise BayesError(too_few_categories(text))
    categories = spec.labels or [f"c{number + 1}" for number in range(len(spec.parameters))]
    return [category if alone else f"{text}[{category}]" for category in categories]
