"""Models of the same observations, weighed by their evidence and by leave-one-out.

probability  = prior * evidence / the sum of those
elpd_diff_se = sqrt(n * variance of the rows' differences in score)   (Vehtari, Gelman and Gabry 2017)
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import special

from bayescli.core.after.fingerprint import Fingerprint, LeftOut
from bayescli.core.numerics.arrays import Array, quietly
from bayescli.core.scores import error_of_total
from bayescli.errors import BayesError
from bayescli.messages import after as messages

_DECISIVE_ERRORS = 2
"""A difference under so many of its standard errors may well be chance."""
_SMALL_DIFFERENCE = 4
"""Models that differ by less predict much alike, and the error of their difference is itself unreliable."""
_ROUNDING = 1e-12  # of a log evidence, between two routes to one model


class Rival(NamedTuple):
    observations: Fingerprint
    log_evidence: float
    """NaN if it has none."""
    log_evidence_se: float = 0.0
    left_out: LeftOut | None = None
    defaults: frozenset[tuple[str, str]] = frozenset()
    """Each unknown that has a default prior, with that prior."""
    converged: bool = True
    column: str = ""
    """That of the observations, if they are of one."""


class WeighedModels(NamedTuple):
    names: list[str]
    columns: dict[str, Array]
    priors: Array
    best: int
    by_evidence: bool
    best_predictor: int | None
    notes: list[str]

    def is_tied_with_best(self, row: int) -> bool:
        """Whether their evidences differ by no more than the error in computing them."""
        evidence, errors = self.columns["log_evidence"], self.columns.get("log_evidence_se")
        error = 0 if errors is None else np.hypot(errors[self.best], errors[row])
        return bool(evidence[self.best] - evidence[row] <= _DECISIVE_ERRORS * error)

    def predicts_as_well(self) -> list[str]:
        """The models that leave-one-out cannot tell from the one that predicts best."""
        is_close = -self.columns["elpd_diff"] < np.fmax(
            _DECISIVE_ERRORS * self.columns["elpd_diff_se"], _SMALL_DIFFERENCE
        )
        return [self.names[row] for row in np.flatnonzero(is_close) if row != self.best_predictor]


@quietly
def weighed(rivals: Mapping[str, Rival], odds: Array) -> WeighedModels:
    names, each, notes = list(rivals), list(rivals.values()), []
    evidence = np.array([own.log_evidence for own in each])
    if _are_counted_differently(rivals):
        evidence -= [own.observations.trials.log_orders for own in each if own.observations.trials]
        notes.append(messages.IN_ORDER)
    by_evidence, priors = not np.isnan(evidence).any(), odds / odds.sum()
    columns = {"log_evidence": evidence} | dict.fromkeys(("probability", "log10_bayes_factor"), np.nan * evidence)
    best = None
    if by_evidence:
        evidence[np.isclose(evidence, evidence.max(), rtol=_ROUNDING, atol=0)] = evidence.max()
        best, joint = int(evidence.argmax()), evidence + np.log(priors)
        columns["probability"] = np.exp(joint - special.logsumexp(joint))
        columns["log10_bayes_factor"] = (evidence - evidence[best]) / np.log(10)
        notes += _on_default_priors(each)
    else:
        notes.append(messages.without_evidence([name for name, value in zip(names, evidence) if np.isnan(value)]))

    scored, left_out_notes = _left_out_columns(rivals)
    predictor = int(scored["elpd_loo"].argmax()) if scored else None
    if best is None and predictor is None:
        raise BayesError(messages.nothing_to_weigh(notes[-1], left_out_notes))
    columns |= scored
    if by_evidence and any(own.log_evidence_se for own in each):
        columns["log_evidence_se"] = np.array([own.log_evidence_se for own in each])
    chosen = best if best is not None else predictor
    assert chosen is not None
    return WeighedModels(names, columns, priors, chosen, by_evidence, predictor, notes + left_out_notes)


def _are_counted_differently(rivals: Mapping[str, Rival]) -> bool:
    """Whether they hold the same trials, some as totals and some as rows. Other observations are refused."""
    prints = {name: own.observations for name, own in rivals.items()}
    differing = [pair for pair in combinations(prints.items(), 2) if not pair[0][1].has_values_of(pair[1][1])]
    for (name, mine), (other, theirs) in differing:
        if not (all(own.trials for own in prints.values()) and _are_the_same_trials(mine, theirs)):
            raise BayesError(messages.other_observations(name, other, _difference(mine, theirs)))
    return bool(differing)


def _are_the_same_trials(first: Fingerprint, second: Fingerprint) -> bool:
    """Two tables of counts with the same totals may still be of other trials, so one must be whole, or single."""
    assert first.trials
    assert second.trials
    totals = {
        (round(own.size * own.mean), trials.total) for own, trials in ((first, first.trials), (second, second.trials))
    }
    is_plain = first.size in (1, first.trials.total) or second.size in (1, second.trials.total)
    return len(totals) == 1 and is_plain


def columns_in_doubt(rivals: Mapping[str, Rival]) -> list[str]:
    """Warnings. Two columns of outcomes or small counts may hold the same values, in other rows, by chance."""
    columns = {name: own.column for name, own in rivals.items() if own.column and not own.observations.densities}
    return [messages.other_columns(columns)] if len({own.casefold() for own in columns.values()}) > 1 else []


def _difference(first: Fingerprint, second: Fingerprint) -> str:
    if first.size != second.size:
        return messages.other_sizes(first.size, second.size)
    return messages.OTHER_MEASURE if first.densities != second.densities else messages.OTHER_VALUES


def _on_default_priors(rivals: list[Rival]) -> list[str]:
    """The width of a prior that all the models share nearly cancels."""
    shared = frozenset.intersection(*(own.defaults for own in rivals))
    unknowns = dict.fromkeys(name for own in rivals for name, _ in sorted(own.defaults - shared))
    return [messages.rests_on_defaults(list(unknowns))] if unknowns else []


def _left_out_columns(rivals: Mapping[str, Rival]) -> tuple[dict[str, Array], list[str]]:
    found = {name: own.left_out for name, own in rivals.items() if own.left_out}
    if len(found) < len(rivals):
        return {}, [messages.without_scores([name for name in rivals if name not in found])] if found else []
    each = list(found.values())
    if not all(first.observations.has_values_of(second.observations) for first, second in combinations(each, 2)):
        return {}, [messages.OTHER_ROWS_LEFT_OUT]
    totals = np.array([own.times @ own.scores for own in each])
    best = each[int(totals.argmax())]
    errors = [
        error_of_total(own.scores - best.scores, own.times) if own.order == best.order else np.nan for own in each
    ]
    unpaired = [name for name, own in found.items() if own.order != best.order]
    columns = {"elpd_loo": totals, "elpd_diff": totals - totals.max(), "elpd_diff_se": np.array(errors)}
    return columns, [messages.unpaired(unpaired)] if unpaired else []
