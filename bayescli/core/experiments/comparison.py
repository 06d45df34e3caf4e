"""From a metric whose groups are arms to their contests: one in all, or one for each segment."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayescli import limits
from bayescli.core.distributions.exceeding import landmarks
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.distributions.transformed import Unbounded
from bayescli.core.experiments.contest import Columns, ContestTerms, contests, gaps
from bayescli.core.experiments.metric import Arms, Metric
from bayescli.core.experiments.sampled import gaps_of_draws, sampled_contest
from bayescli.core.experiments.split import Split, shares_by_name, split_of
from bayescli.core.groups import Unanswered, answered, each_group, for_group
from bayescli.core.inference.settings import SamplerSettings
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.posterior import Posterior
from bayescli.core.statistics import KEY_SEPARATOR, UNGROUPED, group_labels
from bayescli.core.summary import Questions
from bayescli.errors import BayesError
from bayescli.messages import experiments as messages

_CLEAR_LEAD = 0.51
"""A leader under this is as good as tied, whatever the data and the prior each say."""
_CONTROLS = ("control", "baseline", "old", "before", "main", "master", "stable", "placebo", "original")
_FINEST_SD = 1e-13
"""As a share of the value itself. Under this, doubles are too far apart to integrate a density."""


class ComparisonTerms(NamedTuple):
    control: str | None = None
    minimize: bool = False
    min_lift: float | None = None
    in_given_order: bool = True
    """Whether the order of the arms was chosen, so that the first is the default control."""
    segmented: bool = False
    """Whether only the last label of each key is the arm, and the others are its segment."""
    split: Sequence[float] | Mapping[str, float] | None = None
    tests_equality: bool = False


class _Segment(NamedTuple):
    """A segment, ready for its contest."""

    arms: Arms
    names: list[str]
    terms: ContestTerms
    sampling: SamplerSettings
    positions: Array


class Comparison(NamedTuple):
    arms: Arms
    posterior: Posterior
    """A row for each arm."""
    columns: dict[str, Array]
    facts: dict[str, float | None]
    terms: ContestTerms
    best: int
    rests_on_prior: bool
    split: Split | None
    sampling: SamplerSettings
    positions: Array
    """Of the arms, among the metric's keys."""

    def gaps(self, relative: bool) -> Marginal:
        """The lift or the difference of each arm but the control."""
        if isinstance(self.arms.joint, Marginal):
            free, control = Unbounded(self.arms.joint), self.terms.control
            rivals = np.delete(np.arange(len(free)), control)
            return gaps(free, landmarks(free), rivals, np.full(len(rivals), control), relative)
        assert self.posterior.draws
        chains = self.posterior.draws(self.sampling.random())
        return gaps_of_draws(chains.reshape(len(chains), -1), self.terms.control, relative)


def compare_segments(
    metric: Metric, expected: Collection[str], terms: ComparisonTerms, questions: Questions, sampling: SamplerSettings
) -> dict[str, Comparison | Unanswered]:
    """`expected` keys were seen, maybe without data."""
    if metric.keys in ([], [UNGROUPED]):
        raise BayesError(messages.NO_ARMS)
    segments = _segments(metric, expected, terms.segmented)
    every_arm = group_labels(list(dict.fromkeys(arm for arms in segments.values() for arm in arms)))
    shares = None if terms.split is None else shares_by_name(terms.split, every_arm)

    def entry_of(segment: str) -> _Segment:
        _check_arms(segments[segment])
        names, settings = group_labels(list(segments[segment])), for_group(sampling, segment)
        contest_terms = ContestTerms(_control(names, terms), terms.minimize, terms.min_lift)
        positions = np.array(list(segments[segment].values()))
        arms = metric.arms(positions, names, settings)
        _check_resolution(arms)
        return _Segment(arms, names, contest_terms, settings, positions)

    entries = each_group(segments, entry_of)
    entered = answered(entries)
    independent = {key: (e.arms.joint, e.terms) for key, e in entered.items() if isinstance(e.arms.joint, Marginal)}
    integrated = contests(independent, questions)

    def comparison_of(segment: str) -> Comparison:
        arms, names, contest_terms, settings, positions = entry = entered[segment]
        posterior, columns = _contested(entry, integrated.get(segment), questions, len(metric.keys))
        split = split_of(names, arms.units, shares)
        return Comparison(
            arms,
            posterior,
            columns,
            facts=_facts(arms, split, terms.tests_equality),
            terms=contest_terms,
            best=int(columns["p_best"].argmax()),
            rests_on_prior=_rests_on_prior(arms, posterior.columns["mle"], columns["p_best"], contest_terms),
            split=split,
            sampling=settings,
            positions=positions,
        )

    compared = each_group(entered, comparison_of)
    comparisons = {key: entry if isinstance(entry, Unanswered) else compared[key] for key, entry in entries.items()}
    for segment, found in comparisons.items():
        if isinstance(found, Unanswered):
            comparisons[segment] = found._replace(rows=group_labels(list(segments[segment])))
    return comparisons


def _segments(metric: Metric, expected: Collection[str], segmented: bool) -> dict[str, dict[str, int | None]]:
    """Each segment's arms, with their positions in the metric; None for an arm without data."""
    positions = {key: row for row, key in enumerate(metric.keys) if metric.sizes[row] > 0}
    segments: dict[str, dict[str, int | None]] = {}
    for key in dict.fromkeys([*metric.keys, *sorted(expected)]):
        segment, _, arm = key.rpartition(KEY_SEPARATOR) if segmented else (UNGROUPED, "", key)
        segments.setdefault(segment, {})[arm] = positions.get(key)
    return segments


def _check_arms(positions: dict[str, int | None]) -> None:
    if empty := [arm for arm, position in positions.items() if position is None]:
        raise BayesError(messages.empty_arms(group_labels(empty)))
    if len(positions) < 2:
        raise BayesError(messages.one_arm(group_labels(list(positions))[0]))
    limits.check(len(positions), limits.ARMS, "arms")


def _control(names: list[str], terms: ComparisonTerms) -> int:
    if terms.control is not None:
        if terms.control not in names:
            raise BayesError(messages.unknown_control(terms.control, names))
        return names.index(terms.control)
    lowered = [name.lower() for name in names]
    if usual := [name for name in _CONTROLS if name in lowered]:
        return lowered.index(usual[0])
    return 0 if terms.in_given_order else names.index(min(names))


def _check_resolution(arms: Arms) -> None:
    if isinstance(joint := arms.joint, Marginal):
        is_too_narrow = joint.sd() < _FINEST_SD * np.abs(joint.mean())
        if joint.support()[1] == np.inf and is_too_narrow.any():
            raise BayesError(messages.TOO_EXACT)


def _contested(
    entry: _Segment, integrated: Columns | None, questions: Questions, all_arms: int
) -> tuple[Posterior, Columns]:
    arms, names, terms, sampling, _ = entry
    grouped = arms.posterior()
    posterior = replace(
        grouped,
        names=names,
        groups=None,
        columns={name: column for name, column in grouped.columns.items() if name != "log_evidence"},
        facts={name: value for name, value in grouped.facts.items() if name != "log_evidence"},
        notes=[],
    )
    if not isinstance(arms.joint, Marginal):
        return sampled_contest(posterior, arms.joint, terms, questions, sampling, all_arms)
    if integrated is None:
        raise BayesError(messages.OUT_OF_RANGE)
    return replace(posterior, method="quadrature"), integrated


def _facts(arms: Arms, split: Split | None, tests_equality: bool) -> dict[str, float | None]:
    facts = {"p_split": None if split is None else split.chance}
    if arms.widening and not arms.widening.of_amounts:
        facts["dispersion"] = arms.widening.overall
    if tests_equality:
        assert arms.updated
        facts["log10_bayes_factor"] = arms.updated.log_factor_against_equal() / np.log(10)
    return facts


@quietly
def _rests_on_prior(arms: Arms, observed: Array, p_best: Array, terms: ContestTerms) -> bool:
    """Whether the prior outweighs the data, or the leader's own data are no better than the runner-up's."""
    if arms.updated is None:
        return False
    leader, runner_up = np.argsort(-p_best, kind="stable")[:2]
    if arms.updated.prior_share()[[leader, terms.control]].max() > 1 / 2:
        return True
    lead = observed[runner_up] - observed[leader] if terms.minimize else observed[leader] - observed[runner_up]
    return bool(lead <= 0 and p_best[leader] > _CLEAR_LEAD)
