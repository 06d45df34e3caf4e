"""Likelihoods from scipy.stats, maximised and profiled by brute force, to check `mle` against."""

import numpy as np
import pytest
from scipy import optimize, stats

FALL = stats.chi2.ppf(0.95, 1) / 2


FAMILIES = {
    "normal": (lambda mean, sd: (stats.norm, (mean, sd)), (3.0, 2.0)),
    "lognormal": (lambda mean, sd: (stats.lognorm, (sd, 0, np.exp(mean))), (1.0, 0.7)),
    "gamma": (lambda shape, rate: (stats.gamma, (shape, 0, 1 / rate)), (2.5, 0.5)),
    "weibull": (lambda shape, scale: (stats.weibull_min, (shape, 0, scale)), (1.5, 20.0)),
    "beta": (lambda a, b: (stats.beta, (a, b)), (2.0, 5.0)),
    "negative-binomial": (lambda size, mean: (stats.nbinom, (size, size / (size + mean))), (1.5, 9.0)),
}


def simulate(family, size, parameters=None, seed=0):
    law, arguments = FAMILIES[family][0](*(parameters or FAMILIES[family][1]))
    return law.rvs(*arguments, size=size, random_state=seed).astype(float)


def table(values, events=None):
    events = np.ones(len(values), bool) if events is None else events
    return "x,seen\n" + "".join(f"{x!r},{int(seen)}\n" for x, seen in zip(values.tolist(), events))


def fit(bayes, family, values, events=None):
    return bayes(f"mle {family} --value x {'' if events is None else '--event seen'} --json", table(values, events))


def check(bayes, family, values, events=None, tolerance=1e-6):
    outcome = fit(bayes, family, values, events)
    rows, seen = outcome.json["rows"], np.ones(len(values), bool) if events is None else events
    logs = np.array([family not in ("normal", "lognormal"), True])

    def log_likelihood(point):
        law, arguments = FAMILIES[family][0](*np.where(logs, np.exp(np.where(logs, point, 0)), point))
        density = law.logpmf if family == "negative-binomial" else law.logpdf
        limits, times = np.unique(values[~seen], return_counts=True)
        censored = times @ law.logsf(limits, *arguments)
        return max(density(values[seen], *arguments).sum() + censored, -1e100)

    def coordinate(index, key):
        return np.log(float(rows[index][key])) if logs[index] else float(rows[index][key])

    peak = np.array([coordinate(i, "mle") for i in (0, 1)])
    sd = np.array([row["se"] / (row["mle"] if log else 1) for row, log in zip(rows, logs)])
    top = log_likelihood(peak)
    assert outcome.facts["log_likelihood"] == pytest.approx(top, rel=1e-9, abs=tolerance)

    def profile(index, value):
        def loss(offset):
            point = peak + offset * sd
            point[index] = value
            return -log_likelihood(point)

        with np.errstate(all="ignore"):
            return -optimize.minimize_scalar(loss, (-0.01, 0.01), tol=1e-6).fun

    for index in (0, 1):
        before, after = (top - profile(index, peak[index] + step * sd[index]) for step in (-0.01, 0.01))
        assert (before, after) == pytest.approx((5e-5, 5e-5), rel=0.03, abs=tolerance)
        for key in ("lower", "upper"):
            if rows[index][key] not in (0, "inf"):
                assert top - profile(index, coordinate(index, key)) == pytest.approx(FALL, abs=10 * tolerance), key


FAILURES = [30, 95, 160, 240, 310]


def few_failures(survivors, unit=1.0):
    return "t,failed,n\n" + "".join(f"{t * unit},1,1\n" for t in FAILURES) + f"{365 * unit},0,{survivors}\n"
