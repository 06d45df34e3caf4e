"""A regression as it was asked for, with what it has learned of each group."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from bayescli import limits
from bayescli.core.after.fingerprint import Fingerprint, LeftOut
from bayescli.core.expressions.tree import Scalings
from bayescli.core.fit import Fit
from bayescli.core.groups import Unanswered, answered, each_group, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.regression.design.design import Design
from bayescli.core.regression.design.formula import Formula, Observations
from bayescli.core.regression.design.response_scale import observed_values
from bayescli.core.regression.design.rows import EVENT
from bayescli.core.regression.design.sums import Sums
from bayescli.core.regression.fit import Regression, Request, regress
from bayescli.core.regression.plan import Plan
from bayescli.core.regression.priors.resolve import plan_of
from bayescli.core.regression.responses import response_named
from bayescli.core.regression.responses.response import Observed, ResponseSummary
from bayescli.core.regression.solve import sampled_posterior
from bayescli.core.spec import FLAT, Priors
from bayescli.core.statistics import UNGROUPED, group_labels
from bayescli.errors import BayesError
from bayescli.messages import fits as messages
from bayescli.messages.regression import PRIORS_ALONE, no_spread_to_scale

if TYPE_CHECKING:
    from bayescli.core.regression.after.prediction import NewRows

Regressions = dict[str, Regression | Unanswered]


class RegressionData(NamedTuple):
    """By the key of each group."""

    sums: dict[str, Sums]
    rows: dict[str, list[Observations]]
    """Kept only where the sums are not enough."""


class SampledPosterior(NamedTuple):
    posterior: Posterior
    tails: Array
    """Each row's tail index."""
    summary: ResponseSummary
    ess: int
    """The effective size that it was sampled to."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RegressionFit(Fit[RegressionData, Regressions, "NewRows"]):
    text: str
    formula: Formula
    columns: list[str]
    """What a dot in the formula stands for."""
    text_columns: list[str]
    family: str
    noise_column: str | None = None
    levels: tuple[str, ...] = ()
    exp: bool = False
    prior_only: bool = False
    """Its sums only scale the default priors."""
    warnings: tuple[str, ...] = ()
    """For everything that is reported of this fit."""
    sums: dict[str, Sums] = field(default_factory=dict)
    rows: dict[str, list[Observations]] = field(default_factory=dict)
    sampled: dict[str, SampledPosterior] = field(default_factory=dict)
    """Draws that stand for a group's posterior until its data change."""
    left_out: dict[str, LeftOut] = field(default_factory=dict)

    def needs_rows(self) -> bool:
        return not response_named(self.family).is_normal or bool(self.formula.inner_scales())

    def named_levels(self) -> tuple[str, ...]:
        """Those of a saved ordered response."""
        summary = next((sampled.summary for sampled in self.sampled.values()), ResponseSummary())
        return summary.named_levels()

    def check_continuable(self) -> None:
        if self.needs_rows() or self.formula.groupings:
            raise BayesError(messages.CANNOT_CONTINUE)

    def reduced(self, batches: Iterable[tuple[str, Observations]], keep_rows: bool = False) -> RegressionData:
        """What this model needs of batches of rows, each of which comes with its group's key."""
        if keep_rows or self.needs_rows():
            rows = _kept(batches)
            return RegressionData(answered(each_group(rows, lambda key: self._sums_of(rows[key]))), rows)
        sums: dict[str, Sums] = {}
        for key, batch in batches:
            if key not in sums:
                sums[key] = Sums(self.formula)
            self._add(sums[key], batch)
        return RegressionData(sums, {})

    def _sums_of(self, batches: list[Observations]) -> Sums:
        sums = Sums(self.formula, inner_scalings=_inner_scalings(self.formula, batches))
        for batch in batches:
            self._add(sums, batch)
        return sums

    @quietly
    def _add(self, sums: Sums, batch: Observations) -> None:
        sums.add(batch)
        response, trials = response_named(self.family)(), None
        if response.observed is Observed.SUCCESSES:
            trials = np.ones(batch.size) * (
                self.formula.trials.evaluate(batch.numbers, {}) if self.formula.trials else 1
            )
        values = observed_values(self.formula, batch, response.is_discrete)
        has_density = batch.numbers[EVENT] > 0 if EVENT in batch.numbers else not response.is_discrete
        sums.fingerprint = sums.fingerprint and sums.fingerprint.plus(
            Fingerprint.of(values, batch.times, has_density, trials)
        )

    def has_data(self) -> bool:
        return bool(self.sums)

    def has_observations(self) -> bool:
        return any(sums.count for sums in self.sums.values())

    def has_priors(self, priors: Priors) -> bool:
        def in_effect(stated: Priors) -> Priors:
            # Flat slopes are the default of every model that can be continued.
            return {row.casefold(): spec for row, spec in stated.items() if row or spec != FLAT}

        return in_effect(priors) == in_effect(self.priors)

    def difference_from(self, other: Self) -> str | None:
        if self.prior_only:
            return PRIORS_ALONE
        if self.family != other.family:
            return messages.other_family(self.family, other.family)
        if self.text != other.text or self.formula.signature() != other.formula.signature():
            return messages.other_formula(self.text)
        if bool(self.noise_column) != bool(other.noise_column):
            return messages.OTHER_NOISE
        return None

    def discounted(self, share: float) -> Self:
        return self._of_weighted((key, sums, share) for key, sums in self.sums.items())

    def faded(self, data: RegressionData, half_life: float) -> Self:
        if not self.has_data():
            return self
        shares = {key: 0.5 ** (sums.count / half_life) for key, sums in data.sums.items()}
        return self._of_weighted((key, sums, shares.get(key, 1.0)) for key, sums in self.sums.items())

    def group_keys(self) -> list[str]:
        return list(self.sums)

    def of_groups(self, keys: list[str]) -> Self:
        sampled = {key: self.sampled[key] for key in keys if key in self.sampled}
        return replace(self, sums={key: self.sums[key] for key in keys}, rows={}, sampled=sampled)

    def _with_data(self, data: RegressionData) -> Self:
        if not self.has_data():
            return replace(self, sums=data.sums, rows=data.rows, sampled={}, left_out={})
        return self._of_weighted((key, sums, 1.0) for key, sums in [*self.sums.items(), *data.sums.items()])

    def _with_data_of(self, other: Self) -> Self:
        return self._with_data(RegressionData(other.sums, other.rows))

    def _of_weighted(self, parts: Iterable[tuple[str, Sums, float]]) -> Self:
        """Each part is a group's key, sums of that group, and the share of their weight to keep."""
        self.check_continuable()
        totals: dict[str, Sums] = {}
        for key, sums, share in parts:
            if key not in totals:
                totals[key] = Sums(self.formula)
            totals[key].merge(sums, share)
        if UNGROUPED in totals and len(totals) > 1:
            raise BayesError(messages.ONE_SIDE_GROUPED)
        return replace(self, sums=totals, rows={}, sampled={}, left_out={})

    def posterior(self, sampling: SamplerSettings, request: Request = Request()) -> Regressions:
        def solve(key: str) -> Regression:
            regression = self.regression(key, sampling, request)
            if not request.loo:
                return regression
            from bayescli.core.regression.after.leave_one_out import with_leave_one_out

            return with_leave_one_out(regression, self.rows.get(key, []), sampling)

        if not self.has_data():
            raise BayesError(messages.NO_ROWS)
        return each_group(self.rows or self.sums, solve)

    def regression(self, key: str, sampling: SamplerSettings, request: Request = Request()) -> Regression:
        """One group's: from its saved draws, or else from its data."""
        # A group has rows and no sums if they could not be taken; trying again gives the cause.
        sums = self.sums.get(key) or self._sums_of(self.rows[key])
        if key not in self.sampled:
            rows, request = self.rows.get(key, []), request._replace(prior_only=self.prior_only)
            return regress(sums, self.priors, self.family, rows, for_group(sampling, key), request, self.levels)
        (saved, tails, *_), plan = self.sampled[key], self._sampled_plan(key)
        if plan.layout.names != saved.names:
            raise BayesError(messages.OTHER_DRAWS)
        assert saved.draws
        parts = sampled_posterior(plan, saved.draws(sampling.random()), tails).parts
        return Regression(plan, replace(saved, parts=parts), tails=tails)

    def with_draws(self, regressions: Regressions, sampling: SamplerSettings) -> Self:
        """Keep what was sampled or scored, since the rows that it came from are not saved."""
        sampled = {
            key: self.sampled.get(key)
            or SampledPosterior(regression.posterior, regression.tails, regression.plan.response.summary, sampling.ess)
            for key, regression in answered(regressions).items()
            if regression.posterior.method == "sampled" and regression.tails is not None
        }
        scored = {key: own.left_out or self.left_out.get(key) for key, own in answered(regressions).items()}
        return replace(self, sampled=sampled, left_out={key: own for key, own in scored.items() if own})

    def prediction(self, future: NewRows, sampling: SamplerSettings, mean_only: bool = False) -> Posterior:
        from bayescli.core.regression.after.prediction import predict

        self.check_has_groups(future.batches)
        return predict(lambda key: self.regression(key, sampling), future, sampling, mean_only)

    def average_response(self, future: NewRows, sampling: SamplerSettings) -> dict[str, Array]:
        from bayescli.core.regression.after.prediction import average_response

        self.check_has_groups(future.batches)
        return {key: average_response(self.regression(key, sampling), future, key, sampling) for key in future.batches}

    def tail_index_of_means(self) -> float:
        """As far as the family's own unknowns limit it. Every family that has such a limit is sampled."""
        plans = (self._sampled_plan(key) for key in self.sampled)
        return min((plan.response.tail_index(plan.extras, mean_only=True) for plan in plans), default=np.inf)

    def _sampled_plan(self, key: str) -> Plan:
        response = response_named(self.family)(self.sampled[key].summary)
        return plan_of(Design(self.sums[key], centre_response=response.is_normal), response, self.priors)

    def check_has_groups(self, keys: Iterable[str]) -> None:
        if unknown := [key for key in keys if key not in self.sums]:
            raise BayesError(messages.unknown_group(group_labels(unknown)[0]))


def _kept(batches: Iterable[tuple[str, Observations]]) -> dict[str, list[Observations]]:
    rows: dict[str, list[Observations]] = {}
    numbers = 0
    for key, batch in batches:
        numbers += batch.size * (len(batch.numbers) + len(batch.labels))
        limits.check(numbers, limits.KEPT_NUMBERS, "numbers kept for this model")
        rows.setdefault(key, []).append(batch)
    return rows


def _inner_scalings(formula: Formula, batches: list[Observations]) -> Scalings:
    """The mean and sd, over all the rows, of what each scale() inside an expression holds."""
    scalings: Scalings = {}
    times = np.concatenate([np.ones(batch.size) if batch.times is None else batch.times for batch in batches])
    for expression in formula.inner_scales():
        values = np.concatenate([expression.parts[0].evaluate(batch.numbers, scalings) for batch in batches])
        mean = float(times @ values / times.sum())
        squares = float(times @ (values - mean) ** 2)
        if not squares > 0:
            raise BayesError(no_spread_to_scale(expression.text))
        scalings[expression.text] = mean, float(np.sqrt(squares / (times.sum() - 1)))
    return scalings
