"""How often `compare`, on its defaults, gives an arm 95% against the control in simulated tests.

All of a scenario's tests are one batch of rows, reduced as the reader reduces a file, with a segment for each test.
The test suite runs a few; `python tests/false_wins.py 2000` runs many, and prints the table of docs/methods.md.
"""

import sys
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bayescli.core.conjugate import family_named
from bayescli.core.conjugate.fit import ConjugateFit
from bayescli.core.distributions.marginal import Marginal
from bayescli.core.experiments.covariates import covariate_sums
from bayescli.core.experiments.means import Mean, as_revenue
from bayescli.core.experiments.quantiles import Quantile
from bayescli.core.inference.settings import SamplerSettings
from bayescli.read.shapes.data import SHAPES
from bayescli.read.shapes.metrics import RatiosShape, SignedMeansShape
from bayescli.read.shapes.shape import rows_of
from bayescli.read.tables.chunks import Batch, Coded

SURE, Z_SURE = 0.95, 1.645
DRAWS, ROWS_AT_ONCE = 4000, 2_000_000
READERS = {"beta": SHAPES["trials"], "gamma": RatiosShape(), "normal": SignedMeansShape()}


# Each kind of data gives the response, the size and the covariate of rows of shape (tests, rows).


def totals(rate):
    """One row of as many trials as the arm's size."""

    def make(random, shape, lift):
        return random.binomial(shape[1], rate * lift, (shape[0], 1)), np.full((shape[0], 1), shape[1]), None

    return make


def sessions(random, shape, lift):
    visits = random.geometric(0.2, shape)
    return random.binomial(visits, random.beta(0.5 * lift, 3 - 0.5 * lift, shape)), visits, None


def sessions_with_bots(random, shape, lift):
    visits = np.ceil(random.pareto(1.2, shape)).astype(int)
    return random.binomial(visits, random.beta(0.5 * lift, 3 - 0.5 * lift, shape)), visits, None


def page_views(random, shape, lift):
    return random.poisson(random.lognormal(1, 1.1, shape) * lift), np.full(shape, 7), None


def days(count, wobble):
    """Daily totals of an arm of so many visitors a day, whose rate wobbles from day to day."""

    def make(random, shape, lift):
        visitors = random.poisson(shape[1], (shape[0], count))
        return random.binomial(visitors, 0.05 * lift * random.lognormal(0, wobble, visitors.shape)), visitors, None

    return make


def uneven_batches(random, shape, lift):
    visitors = np.tile([shape[1], 20], (shape[0], 1))
    return random.binomial(visitors, 0.05 * lift), visitors, None


def revenue(random, shape, lift):
    return lift * (random.random(shape) < 0.06) * random.lognormal(3, 1.3, shape), None, None


def revenue_with_refunds(random, shape, lift):
    return revenue(random, shape, lift)[0] * np.where(random.random(shape) < 0.02, -1, 1), None, None


def revenue_with_past(random, shape, lift):
    keenness = random.normal(size=shape)
    before, during = (
        (random.random(shape) < expit(2 * keenness - 3)) * random.lognormal(3 + keenness / 2, 0.7) for _ in range(2)
    )
    return lift * during, None, before


def per_order(random, shape, lift):
    orders = random.geometric(0.5, shape)
    return lift * orders * random.lognormal(3, 0.8, shape), orders, None


def timings(skew):
    return lambda random, shape, lift: (lift * random.lognormal(4, skew, shape), None, None)


def scores_with_past(random, shape, lift):
    """The smaller arm is the noisier."""
    before = random.normal(50, 10, shape)
    return lift * (10 + 0.8 * before + random.normal(0, 150 / np.sqrt(shape[1]), shape)), None, before


def conversions_with_past(random, shape, lift):
    before = random.normal(size=shape)
    return random.binomial(1, np.minimum(lift * expit(1.5 * before - 2.5), 1)), np.ones(shape), before


class Scenario(NamedTuple):
    make: Callable
    family: str
    sizes: tuple
    lift: float | None
    """Of the last arm, where true wins are counted."""
    quantile: float | None = None


SCENARIOS = {
    "Conversions, 2,000 each": Scenario(totals(0.05), "beta", (2000, 2000), 1.3),
    "Conversions in 14 batches that agree": Scenario(days(14, 0), "beta", (500, 500), 1.15),
    "Clicks per session, 500 users each": Scenario(sessions, "beta", (500, 500), 1.25),
    "Clicks per session, 10 users each": Scenario(sessions, "beta", (10, 10), 3),
    "Clicks per session, with a few very heavy users": Scenario(sessions_with_bots, "beta", (500, 500), 1.6),
    "Clicks per session, three arms": Scenario(sessions, "beta", (500, 500, 500), 1.25),
    "Page views per day, 500 users each": Scenario(page_views, "gamma", (500, 500), 1.2),
    "Page views per day, split 90/10": Scenario(page_views, "gamma", (900, 100), 1.4),
    "Daily totals, 14 days": Scenario(days(14, 0.15), "beta", (2000, 2000), 1.15),
    "Daily totals, 7 days that wobble little": Scenario(days(7, 0.1), "beta", (2000, 2000), 1.2),
    "Daily totals, 3 days": Scenario(days(3, 0.2), "beta", (2000, 2000), 1.6),
    "Daily totals, 14 days, split 90/10": Scenario(days(14, 0.15), "beta", (9000, 1000), 1.15),
    "Revenue, 1,000 each": Scenario(revenue, "normal", (1000, 1000), 2),
    "Revenue, 200 each": Scenario(revenue, "normal", (200, 200), 3),
    "Revenue, three arms": Scenario(revenue, "normal", (1000, 1000, 1000), 2),
    "Revenue, 4,500 beside 500": Scenario(revenue, "normal", (4500, 500), 2),
    "Revenue, 900 beside 100": Scenario(revenue, "normal", (900, 100), 3),
    "Revenue per order, 300 users each": Scenario(per_order, "gamma", (300, 300), 1.2),
    "Revenue with a covariate, 1,000 each": Scenario(revenue_with_past, "normal", (1000, 1000), 1.5),
    "Revenue with a covariate, split 90/10": Scenario(revenue_with_past, "normal", (2700, 300), 1.6),
    "Scores with a covariate, 900 beside a noisier 100": Scenario(scores_with_past, "normal", (900, 100), 1.07),
    "Conversions with a covariate": Scenario(conversions_with_past, "beta", (1000, 1000), 1.25),
    "Timings, 5 runs each": Scenario(timings(0.1), "normal", (5, 5), 1.2),
    "Skewed timings, split 90/10": Scenario(timings(1), "normal", (900, 100), 1.4),
    "Median timing, 10 runs each": Scenario(timings(0.1), "normal", (10, 10), 1.15, 0.5),
    "p99, 1,000 requests each": Scenario(timings(1), "normal", (1000, 1000), 1.5, 0.99),
    "p99, 4,000 requests beside 400": Scenario(timings(1), "normal", (4000, 400), 1.5, 0.99),
    "A canary that expects 0.02 errors": Scenario(totals(1e-4), "beta", (100_000, 200), None),
    "A canary that expects 0.8 errors": Scenario(totals(1e-3), "beta", (100_000, 800), None),
    "A canary that expects 1.3 errors": Scenario(totals(1e-3), "beta", (100_000, 1300), None),
    "A canary that expects 0.02 incidents": Scenario(totals(1e-4), "gamma", (100_000, 200), None),
    "Clicks per session, 5 users each": Scenario(sessions, "beta", (5, 5), 4),
    "Clicks per session, 50 users each, a few very heavy": Scenario(sessions_with_bots, "beta", (50, 50), 2.2),
    "Conversions in a large batch and a tiny one that agree": Scenario(uneven_batches, "beta", (5000, 5000), 1.2),
    "Revenue with refunds, 4,500 beside 500": Scenario(revenue_with_refunds, "normal", (4500, 500), 2),
    "Daily totals, 2 days": Scenario(days(2, 0.2), "beta", (2000, 2000), 1.6),
}


def metric_of(scenario, arms):
    """The groups are numbered by test, and within it by arm."""
    tests, rows = len(arms[0][0]), [arm[0].shape[1] for arm in arms]
    response, sizes, before = (
        None if columns[0] is None else np.hstack(columns).ravel().astype(float) for columns in zip(*arms)
    )
    codes = np.repeat(np.arange(tests * len(arms)), rows * tests)
    numbers = {"value": response, "events": response, "exposure": sizes, "successes": response}
    if scenario.family == "beta":
        numbers["failures"] = sizes - response
    batch = Batch(len(codes), numbers, {}, Coded(codes, list(map(str, range(tests * len(arms))))), None, 0, str)
    if scenario.quantile:
        metric = Quantile(scenario.quantile)
        metric.add(rows_of(batch), response)
        return metric
    statistics = READERS[scenario.family].reduce(batch)
    if before is not None:
        statistics = statistics.beside(covariate_sums(rows_of(batch), response, sizes, {"before": before}))
    fit = ConjugateFit.start(family_named(scenario.family)).updated(statistics)
    return Mean(as_revenue(fit) or fit)


def chances(scenario, arms, random):
    """For each test, that the last arm beats the first."""
    metric, names, found = metric_of(scenario, arms), list("ABC"[: len(arms)]), []
    for rows in np.arange(len(metric.keys)).reshape(-1, len(arms)):
        joint = metric.arms(rows, names, SamplerSettings()).joint
        draws = (joint.sample if isinstance(joint, Marginal) else joint)(random, DRAWS)
        found.append(np.mean(draws[:, -1] > draws[:, 0]))
    return np.array(found)


def z_scores(arms):
    """Of the last arm against the first, by the rows' own spread; binomial where an arm is one row."""

    def moments(response, sizes, _):
        sizes = np.ones(response.shape) if sizes is None else sizes
        total = sizes.sum(axis=1)
        rate, rows = response.sum(axis=1) / total, response.shape[1]
        if rows == 1:
            return rate, rate * (1 - rate) / total
        return rate, ((response - rate[:, None] * sizes) ** 2).sum(axis=1) / total**2 * rows / (rows - 1)

    (first, first_variance), (last, last_variance) = moments(*arms[0]), moments(*arms[-1])
    with np.errstate(all="ignore"):
        return (last - first) / np.sqrt(first_variance + last_variance)


class Wins(NamedTuple):
    """The shares of the tests that each of the two arms wins."""

    first: float
    last: float
    first_by_z: float
    last_by_z: float


def wins(name, tests, lifted=False, seed=0):
    scenario, random = SCENARIOS[name], np.random.default_rng([seed, list(SCENARIOS).index(name), lifted])
    lifts = [1] * (len(scenario.sizes) - 1) + [scenario.lift if lifted else 1]
    rows = sum(scenario.make(random, (1, size), 1)[0].size for size in scenario.sizes)
    ours, plain = [], []
    for lot in np.array_split(range(tests), 1 + tests * rows // ROWS_AT_ONCE):
        arms = [scenario.make(random, (len(lot), size), lift) for size, lift in zip(scenario.sizes, lifts)]
        ours += chances(scenario, arms, random).tolist()
        plain += z_scores(arms).tolist()
    ours, plain = np.array(ours), np.array(plain)
    return Wins(*map(np.mean, (ours <= 1 - SURE, ours >= SURE, plain <= -Z_SURE, plain >= Z_SURE)))


def table_row(name, tests):
    scenario, alike = SCENARIOS[name], wins(name, tests)
    better = scenario.lift and wins(name, tests // 2, lifted=True)
    cells = [f"{alike.first:.1%}, {alike.last:.1%}", "", f"{better.last:.0%}" if better else "", ""]
    if not scenario.quantile:
        cells[1::2] = f"{alike.first_by_z:.1%}, {alike.last_by_z:.1%}", f"{better.last_by_z:.0%}" if better else ""
    return f"| {name} | {' | '.join(cells)} |"


if __name__ == "__main__":
    for name in SCENARIOS:
        if any(word in name for word in sys.argv[2:] or [""]):
            print(table_row(name, int(sys.argv[1])), flush=True)
