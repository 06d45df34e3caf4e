"""Which prior each row of a model has, once keywords and defaults are resolved against the data."""

from __future__ import annotations

import itertools
from typing import NamedTuple

import numpy as np

from bayescli.core.numerics.arrays import Array
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.priors import AUTO, AUTO_WIDTH, KNOWN, LOG_FLAT, ScalePrior
from bayescli.core.spec import FLAT, Priors, Spec
from bayescli.errors import BayesError, suggestion
from bayescli.text import listing

LEARNED = {"hierarchical": "prior_sd", "ridge": "prior_sd", "lasso": "prior_scale", "horseshoe": "prior_scale"}
"""The priors whose scale is learned, and the name of its row."""
KEYWORDS = {name: Spec(name) for name in ("flat", "auto", *LEARNED)}
_SHRINKAGE = {"ridge": "normal", "lasso": "laplace", "horseshoe": "horseshoe"}


class Scales(NamedTuple):
    """For each of a batch of points."""

    noise: Array
    learned: Array
    roots: list[Array]
    """For each grouping, the Cholesky factor of its covariance: (slopes, slopes, points)."""


class Plan:
    def __init__(self, design: Design, priors: Priors, gaussian: bool) -> None:
        self.design, self.gaussian = design, gaussian
        self.base = priors.get("", FLAT if gaussian and not design.groups else AUTO)
        self._own = {
            name.replace(" ", "").replace("`", "").casefold(): (name, spec) for name, spec in priors.items() if name
        }
        self._rows: list[str] = []
        spreads = np.where(design.spreads > 0, design.spreads, np.where(design.means != 0, np.abs(design.means), 1))
        self.unit = float(spreads[-1]) if gaussian else 1.0
        if gaussian and not design.intercept:
            self.unit = float(np.hypot(design.spreads[-1], design.means[-1])) or 1.0
        self.widths = self.unit / spreads[:-1]
        self.centred_intercept = False
        self.specs = [self._coefficient_prior(index, name) for index, name in enumerate(design.names)]
        self.learned = np.array([spec.name in LEARNED for spec in self.specs], dtype=bool)
        self.flat = np.array([spec == FLAT for spec in self.specs], dtype=bool)
        self.shrinkage = self.base.name if self.learned.any() else ""
        self.units = np.ones(len(self.specs)) if self.shrinkage == "hierarchical" else 1 / spreads[:-1]
        """A learned scale times these is each slope's own."""
        self.prior_mean = (
            self._prior_of("prior_mean", Spec("normal", (0.0, 1.0))) if self.shrinkage == "hierarchical" else None
        )
        self._choose_scales()
        if self._own:
            name = next(iter(self._own.values()))[0]
            raise BayesError(f"there is no row '{name}' to give a prior; {suggestion(name, self._rows)}")
        rows = self.row_names()
        if len(set(rows)) < len(rows):
            twice = next(name for name in rows if rows.count(name) > 1)
            raise BayesError(
                f"two rows would be named '{twice}'; rename that column, write it as I({twice}), or drop a repeated "
                "term"
            )

    def _prior_of(self, name: str, default: Spec) -> Spec:
        self._rows.append(name)
        return self._own.pop(name.replace(" ", "").casefold(), (name, default))[1]

    def _coefficient_prior(self, index: int, name: str) -> Spec:
        is_intercept = self.design.intercept and index == 0
        spec = self._prior_of(name, FLAT if is_intercept and self.base != AUTO else self.base)
        if spec.name == "dirichlet":
            raise BayesError("a Dirichlet is no prior for a coefficient")
        if spec != AUTO:
            return spec
        self.centred_intercept |= is_intercept
        centre = self.design.means[-1] if is_intercept and self.gaussian else 0.0
        return Spec("normal", (float(centre), float(AUTO_WIDTH * (self.unit if is_intercept else self.widths[index]))))

    def centre_intercept(self, value: float) -> None:
        """For counts, `auto` centres the intercept on the overall rate, whose log depends on the units."""
        if self.centred_intercept:
            self.specs[0] = Spec("normal", (value, AUTO_WIDTH))

    def _choose_scales(self) -> None:
        def weak(width: float) -> Spec:
            return Spec("exponential", (1 / width,))

        wanted: dict[str, tuple[Spec, float]] = {}
        if self.gaussian:
            wanted["sigma"] = LOG_FLAT if self.base == FLAT else weak(self.unit), self.unit / 2
        if self.shrinkage:
            typical = self.unit / np.sqrt(self.learned.sum())
            default = {"hierarchical": weak(1.0), "horseshoe": Spec("halfcauchy", (float(typical),))}
            wanted[LEARNED[self.shrinkage]] = default.get(self.shrinkage, weak(self.unit)), typical / 2
        for group in self.design.groups:
            if not group.slopes:
                raise BayesError(f"the group term of {group.name} has nothing that varies")
            for name, spread in zip(group.sd_names(), group.spreads):
                wanted[name] = weak(self.unit / float(spread or 1)), self.unit / (spread or 1) / 2
        self.known: dict[str, float] = {}
        self.scale_priors: dict[str, ScalePrior] = {}
        starts = []
        for name, (default_spec, guess) in wanted.items():
            if (spec := self._prior_of(name, default_spec)).name == KNOWN:
                self.known[name] = spec.parameters[0]
            else:
                prior = self.scale_priors[name] = ScalePrior(spec)
                starts.append(float(prior.link.inverse(np.array(prior.typical(guess)))))
        self.correlations = [name for group in self.design.groups for name in group.correlation_names()]
        self.start = np.array(starts + [0.0] * len(self.correlations))

    def row_names(self) -> list[str]:
        effects = [name for group in self.design.groups for name in group.effect_names()]
        return [
            *self.design.names,
            *["prior_mean"] * bool(self.prior_mean),
            *self.scale_priors,
            *self.correlations,
            *effects,
        ]

    @property
    def has_local_scales(self) -> bool:
        return self.shrinkage in ("lasso", "horseshoe")

    def located(self) -> list[Spec]:
        """The priors of the coefficients, then of any prior_mean."""
        return [*self.specs, self.prior_mean] if self.prior_mean else self.specs

    def irregular(self) -> list[int]:
        """The positions, among `located`, of fixed priors that are not normal."""
        return [index for index, spec in enumerate(self.located()) if spec.parameters and spec.name != "normal"]

    def is_proper(self) -> bool:
        return FLAT not in self.located() and all(prior.is_proper for prior in self.scale_priors.values())

    def log_prior(self, points: Array) -> Array:
        total = sum(
            (prior.log_density(u) for prior, u in zip(self.scale_priors.values(), points.T)), np.zeros(len(points))
        )
        # Uniform over correlation matrices: each partial correlation is a symmetric beta (Lewandowski et al., 2009).
        powers = [
            (len(g.slopes) - i) / 2
            for g in self.design.groups
            for i, _ in itertools.combinations(range(len(g.slopes)), 2)
        ]
        return np.asarray(total - 2 * np.log(np.cosh(points[:, len(self.scale_priors) :])) @ np.array(powers))

    def scales(self, points: Array) -> Scales:
        ones = np.ones(len(points))
        values = {name: prior.link.forward(u) for (name, prior), u in zip(self.scale_priors.items(), points.T)}
        values |= {name: value * ones for name, value in self.known.items()}
        angles, roots = iter(points.T[len(self.scale_priors) :]), []
        for group in self.design.groups:
            size = len(group.slopes)
            root, left = np.zeros((size, size, len(points))), np.array([values[name] for name in group.sd_names()])
            for column, row in itertools.combinations(range(size), 2):
                angle = next(angles)
                root[row, column], left[row] = left[row] * np.tanh(angle), left[row] / np.cosh(angle)
            root[np.diag_indices(size)] = left
            roots.append(root)
        return Scales(values.get("sigma", ones), values.get(LEARNED.get(self.shrinkage, ""), ones), roots)

    def scale_rows(self, points: Array) -> Array:
        """The values of the scales' and correlations' rows: (points, rows)."""
        rows = [prior.link.forward(u) for prior, u in zip(self.scale_priors.values(), points.T)]
        for root in self.scales(points).roots if self.correlations else []:
            unit = root / np.linalg.norm(root, axis=1, keepdims=True)
            rows += [(unit[i] * unit[j]).sum(axis=0) for i, j in itertools.combinations(range(len(root)), 2)]
        return np.array(rows).reshape(len(rows), len(points)).T

    def point_of(self, values: Array) -> Array:
        """The inverse of `scale_rows`, for one point."""
        point = [float(prior.link.inverse(value)) for prior, value in zip(self.scale_priors.values(), values)]
        correlations = iter(values[len(point) :])
        for group in self.design.groups:
            pairs, matrix = list(itertools.combinations(range(len(group.slopes)), 2)), np.eye(len(group.slopes))
            for i, j in pairs:
                matrix[j, i] = next(correlations)
            # Medians taken one by one need not form a correlation matrix.
            root = np.linalg.cholesky(matrix + max(0, 1e-6 - np.linalg.eigvalsh(matrix)[0]) * np.eye(len(matrix)))
            point += [float(np.arctanh(root[j, i] / np.linalg.norm(root[j, i:]))) for i, j in pairs]
        return np.array(point)

    def described(self) -> dict[str, str]:
        """Each prior in words, with the rows that have it."""
        words = {name: spec.described() for name, spec in zip([*self.design.names, "prior_mean"], self.located())}
        if self.centred_intercept:
            words["Intercept"] += " at the predictors' means"
        for name in np.array(self.design.names, dtype=object)[self.learned]:
            shrunk = f"{_SHRINKAGE.get(self.shrinkage)}(0, {LEARNED[self.shrinkage]}) for one sd of the predictor"
            words[name] = "normal(prior_mean, prior_sd)" if self.shrinkage == "hierarchical" else shrunk
        words |= {name: f"known, {value:g}" for name, value in self.known.items()}
        words |= {
            n: "flat in its log" if p.spec == LOG_FLAT else p.spec.described() for n, p in self.scale_priors.items()
        }
        words |= dict.fromkeys(self.correlations, "uniform")
        rows: dict[str, list[str]] = {}
        for name, text in words.items():
            rows.setdefault(text, []).append(name)
        return {listing(names, 4): text for text, names in rows.items()}
