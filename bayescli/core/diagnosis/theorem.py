"""Bayes' theorem over a few hypotheses. It needs no arrays, so it loads no numpy."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from bayescli.errors import BayesError
from bayescli.messages import diagnosis as messages

_SAFE_PRODUCT = 1e-290
"""A product between this and its inverse has all its digits."""
_SAFE_LOG = -600
"""So has the evidence, if its largest term's log is above this."""
_LARGEST_LOG = 709
_ROUNDING = 1e-14


def _log(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf


def _exp(value: float) -> float:
    return math.exp(value) if value < _LARGEST_LOG else math.inf


def ratio(top: float, bottom: float) -> float:
    if bottom:
        return top / bottom
    return math.inf if top else math.nan


class Hypothesis(NamedTuple):
    name: str
    prior: float
    likelihoods: Sequence[float]
    """Of each piece of evidence, taken to be independent given the hypothesis."""


class Weighing(NamedTuple):
    names: list[str]
    priors: list[float]
    likelihoods: list[float]
    posteriors: list[float]
    factors: list[float]
    evidence: float
    log_evidence: float
    most_likely: str | None
    most_probable: str | None


def weigh(hypotheses: Sequence[Hypothesis]) -> Weighing:
    """Priors may be any weights. Where products underflow, logs take over."""
    total = math.fsum(hypothesis.prior for hypothesis in hypotheses)
    if not 0 < total < math.inf:
        raise BayesError(messages.NO_PRIOR_MASS)
    priors = [hypothesis.prior / total for hypothesis in hypotheses]
    logs = [math.fsum(map(_log, hypothesis.likelihoods)) for hypothesis in hypotheses]
    log_joints = [_log(prior) + log for prior, log in zip(priors, logs)]
    if (top := max(log_joints)) == -math.inf:
        raise BayesError(messages.IMPOSSIBLE_EVIDENCE)
    rest = sorted(log_joints)[:-1]
    log_evidence = top + math.log1p(math.fsum(math.exp(log - top) for log in rest))
    products = [math.prod(hypothesis.likelihoods) for hypothesis in hypotheses]
    possible = [product for product, log in zip(products, logs) if log > -math.inf]
    if top > _SAFE_LOG and all(_SAFE_PRODUCT < product < 1 / _SAFE_PRODUCT for product in possible):
        # Plain arithmetic gives the very digits that a person would get by hand.
        likelihoods = [product if log > -math.inf else 0.0 for product, log in zip(products, logs)]
        evidence = math.fsum(prior * likelihood for prior, likelihood in zip(priors, likelihoods))
        factors = [likelihood / evidence for likelihood in likelihoods]
        posteriors = [prior * likelihood / evidence for prior, likelihood in zip(priors, likelihoods)]
    else:
        likelihoods, evidence = list(map(_exp, logs)), _exp(log_evidence)
        factors = [_exp(log - log_evidence) for log in logs]
        posteriors = [math.exp(log - log_evidence) for log in log_joints]
    names = [hypothesis.name for hypothesis in hypotheses]
    leaders = _leader(names, logs), _leader(names, log_joints)
    return Weighing(names, priors, likelihoods, posteriors, factors, evidence, log_evidence, *leaders)


def _leader(names: list[str], logs: list[float]) -> str | None:
    """None on a tie."""
    top = max(logs)
    leaders = [name for name, log in zip(names, logs) if log >= top - _ROUNDING * (1 + abs(top))]
    return leaders[0] if len(leaders) == 1 else None


class Rate(NamedTuple):
    """A probability beside its complement, so that neither loses digits near 1."""

    yes: float
    no: float
    counts: tuple[float, float] | None = None
    """The successes and failures behind it, if it is uncertain."""

    @staticmethod
    def counted(successes: float, failures: float) -> "Rate":
        total = successes + failures
        return Rate(successes / total, failures / total, (successes, failures))

    def flipped(self) -> "Rate":
        return Rate(self.no, self.yes, self.counts and (self.counts[1], self.counts[0]))


class Test(NamedTuple):
    sensitivity: Rate
    specificity: Rate

    def likelihoods(self, positive: bool) -> tuple[float, float]:
        """Of a result, for the diseased and for the healthy."""
        return (self.sensitivity.yes, self.specificity.no) if positive else (self.sensitivity.no, self.specificity.yes)

    def facts(self, prior: Rate) -> dict[str, float]:
        (hit, alarm), (miss, clear) = self.likelihoods(True), self.likelihoods(False)
        return {
            "sensitivity": hit,
            "specificity": clear,
            "ppv": ratio(prior.yes * hit, prior.yes * hit + prior.no * alarm),
            "npv": ratio(prior.no * clear, prior.no * clear + prior.yes * miss),
            "lr_positive": ratio(hit, alarm),
            "lr_negative": ratio(miss, clear),
        }


class Survey(NamedTuple):
    positives: int
    tested: int
    test: Test
    prior: tuple[float, float]
    """The prevalence's beta distribution."""
