"""From a fit whose groups are arms to their contests: one in all, or one for each segment."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.conjugate.family import ArmDraws, Updated
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.distributions.draws import Draws
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.experiments.contest import ContestTerms, contest, contest_of_draws, resolved
from bayescli.core.groups import Unanswered, each_group, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import EXACT_DRAWS, Posterior, Questions
from bayescli.core.statistics import KEY_SEPARATOR, UNGROUPED, Statistics, group_labels
from bayescli.errors import BayesError
from bayescli.messages import draws as draw_messages
from bayescli.messages import experiments as messages

# Where a model is sampled: so many draws fix a probability to about 0.001, unless the arms are too many for memory.
_USUAL_DRAWS, _NUMBERS_IN_ALL = 400_000, 4_000_000
_DIAGNOSED_DRAWS = 20_000
"""Diagnosing every draw would take longer than making them."""
_DRAWS_PER_EFFECTIVE = 2
_CLEAR_LEAD = 0.51
"""A leader under this is as good as tied, whatever the data and the prior each say."""


class ComparisonTerms(NamedTuple):
    control: str | None = None
    minimize: bool = False
    min_lift: float | None = None
    in_given_order: bool = True
    """Whether the order of the arms was chosen, so that the first is the default control."""


class Comparison(NamedTuple):
    updated: Updated
    metric: str
    arms: Posterior
    """A row for each arm."""
    columns: dict[str, Array]
    best: int
    control: int
    rests_on_prior: bool


def compare_segments(
    fit: ConjugateFit,
    segmented: bool,
    expected: Collection[str],
    terms: ComparisonTerms,
    questions: Questions,
    sampling: SamplerSettings,
) -> dict[str, Comparison | Unanswered]:
    """If `segmented`, the last label of each key is the arm. `expected` keys were seen, maybe without data."""
    if not fit.statistics.grouped:
        raise BayesError(messages.NO_ARMS)
    rows = {key: row for row, key in enumerate(fit.statistics.keys)}
    sizes = fit.family.sizes(fit.statistics)
    segments: dict[str, dict[str, int | None]] = {}
    for key in dict.fromkeys([*rows, *sorted(expected)]):
        segment, _, arm = key.rpartition(KEY_SEPARATOR) if segmented else (UNGROUPED, "", key)
        segments.setdefault(segment, {})[arm] = rows[key] if key in rows and sizes[rows[key]] > 0 else None

    def of_segment(segment: str) -> Comparison:
        arms = segments[segment]
        if empty := [arm for arm, row in arms.items() if row is None]:
            raise BayesError(messages.empty_arms(group_labels(empty)))
        statistics = fit.statistics.with_values(list(arms), fit.statistics.values[np.array(list(arms.values()))])
        return _compare(fit, statistics, terms, questions, for_group(sampling, segment))

    return {
        segment: found._replace(rows=group_labels(list(segments[segment]))) if isinstance(found, Unanswered) else found
        for segment, found in each_group(segments, of_segment).items()
    }


def _compare(
    fit: ConjugateFit, statistics: Statistics, asked: ComparisonTerms, questions: Questions, sampling: SamplerSettings
) -> Comparison:
    names = group_labels(statistics.keys)
    if len(names) < 2:
        raise BayesError(messages.one_arm(names[0]))
    limits.check(len(names), limits.ARMS, "arms")
    terms = ContestTerms(_control(names, asked), asked.minimize, asked.min_lift)
    updated = fit.family.update(fit.priors, statistics, sampling)
    quantity, expected = updated.arms(), updated.expected()
    arms = replace(
        expected,
        names=names,
        groups=None,
        columns={name: column for name, column in expected.columns.items() if name != "log_evidence"},
        facts={name: value for name, value in expected.facts.items() if name != "log_evidence"},
        notes=[],
    )
    if isinstance(quantity, Marginal):
        arms, columns = replace(arms, method="quadrature"), contest(quantity, terms, questions)
    else:
        arms, columns = _by_draws(arms, quantity, terms, questions, sampling)
    best = int(columns["p_best"].argmax())
    leans = updated.prior_share()[[best, terms.control]].max() > 1 / 2
    overturned = _overturns_data(arms.columns["mle"], columns["p_best"], terms.minimize)
    return Comparison(updated, expected.names[0], arms, columns, best, terms.control, bool(leans or overturned))


def _control(names: list[str], terms: ComparisonTerms) -> int:
    if terms.control is not None:
        if terms.control not in names:
            raise BayesError(messages.unknown_control(terms.control, names))
        return names.index(terms.control)
    lowered = [name.lower() for name in names]
    if "control" in lowered:
        return lowered.index("control")
    return 0 if terms.in_given_order else names.index(min(names))


def _by_draws(
    arms: Posterior, draw: ArmDraws, terms: ContestTerms, questions: Questions, sampling: SamplerSettings
) -> tuple[Posterior, dict[str, Array]]:
    rows, width, wanted = len(arms.names), EXACT_DRAWS[0], _DRAWS_PER_EFFECTIVE * sampling.ess
    length = max(min(_NUMBERS_IN_ALL // rows, _USUAL_DRAWS), wanted) // width
    limits.check(rows * width * length, limits.KEPT_NUMBERS, "draws")
    draws = draw(sampling.random(), width * length)
    chains = draws.T.reshape(rows, width, length)
    if isinstance(arms.parts[0], Draws):
        diagnosed, known = arms.parts[0], {}
    else:
        diagnosed = Draws(chains[..., : max(_DIAGNOSED_DRAWS, wanted) // width])
        known = diagnosed.diagnostics()
    shares = contest_of_draws(draws, terms, questions)
    probabilities = resolved(shares, terms, min(float(diagnosed.effective_size().min()), len(draws)))
    moved = np.any([np.abs(probabilities[name] - shares[name]) > 0 for name in probabilities], axis=0)
    notes = [messages.sampled(len(draws))]
    if moved.any():
        notes.append(draw_messages.unresolved([arms.names[row] for row in np.flatnonzero(moved).tolist()]))
    arms = replace(arms, columns=arms.columns | known, notes=notes, method="sampled", draws=lambda _: chains)
    return arms, shares | probabilities


@quietly
def _overturns_data(observed: Array, p_best: Array, minimize: bool) -> bool:
    """Whether the leader's own data are no better than the runner-up's."""
    leader, runner_up = np.argsort(-p_best, kind="stable")[:2]
    lead = observed[runner_up] - observed[leader] if minimize else observed[leader] - observed[runner_up]
    return bool(lead <= 0 and p_best[leader] > _CLEAR_LEAD)
