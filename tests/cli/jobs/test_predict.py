"""Posterior predictive distributions against scipy.stats."""

import numpy as np
import pytest
from scipy import stats


def check(row, law, above, below):
    assert [row["mean"], row["sd"]] == pytest.approx([law.mean(), law.std()], rel=1e-7)
    assert [row["lower"], row["median"], row["upper"]] == law.ppf([0.025, 0.5, 0.975]).tolist()
    assert [row["p_above"], row["p_below"]] == pytest.approx([law.sf(above), law.cdf(below - 1)], rel=1e-7)
    assert law.pmf(row["map"]) * (1 + 1e-12) >= law.pmf([0, row["map"] - 1, row["map"] + 1]).max()


@pytest.mark.parametrize(
    ("n", "a", "b"), [(20, 8, 12), (7, 0.5, 0.6), (30_000, 8, 12), (30_000, 0.5, 2000), (25_000, 40, 0.3)]
)
def test_successes(bayes, n, a, b):
    mean = int(n * a / (a + b))
    row = bayes(f"predict beta:{a},{b} --trials {n} --above {mean} --below {mean} --json").rows["successes"]
    masses = stats.betabinom.pmf(np.arange(n + 1), n, float(a), float(b))
    below = masses.cumsum()
    assert [row["lower"], row["median"], row["upper"]] == np.searchsorted(below, [0.025, 0.5, 0.975]).tolist()
    assert [row["p_above"], row["p_below"]] == pytest.approx([1 - below[mean], below[mean - 1]], rel=1e-8)
    assert row["map"] == masses.argmax()
    assert row["sd"] == pytest.approx(stats.betabinom.std(n, float(a), float(b)))


@pytest.mark.parametrize("above", [27_000, 29_900, 29_999])
def test_far_tails_of_many_trials(bayes, above):
    row = bayes(f"predict beta:8,42 --trials 30000 --above {above} --json").rows["successes"]
    expected = stats.betabinom.pmf(np.arange(above + 1, 30_001), 30_000, 8.0, 42.0).sum()
    assert row["p_above"] == pytest.approx(expected, rel=1e-8, abs=0)


def test_a_trillion_trials_show_the_rate_itself(bayes):
    row = bayes("predict beta:8,12 --trials 1000000000000 --json").rows["successes"]
    expected = stats.beta(8.0, 12.0).ppf([0.025, 0.5, 0.975]) * 1e12
    assert [row["lower"], row["median"], row["upper"]] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("shape", "rate", "exposure"), [(12.5, 3.5, 2), (0.5, 1, 100), (1000.333333, 10, 1e6), (1e6, 3e5, 1)]
)
def test_events(bayes, shape, rate, exposure):
    law = stats.nbinom(shape, rate / (rate + exposure))
    mean = int(law.mean())
    check(
        bayes(f"predict gamma:{shape},{rate} --exposure {exposure} --above {mean} --below {mean} --json").rows[
            "events"
        ],
        law,
        mean,
        mean,
    )


def test_pmf(bayes):
    rows = bayes("predict gamma:3,2 --exposure 4 --pmf --json").json["rows"]
    chances = [row["probability"] for row in rows]
    assert chances == pytest.approx(stats.nbinom.pmf([row["count"] for row in rows], 3, 1 / 3), rel=1e-9, abs=0)
    assert sum(chances) == pytest.approx(1, abs=1e-11)


@pytest.mark.parametrize(
    ("n", "a", "b"), [(20, 8, 12), (300, 2, 9), (5000, 30, 50), (50, 3, 0.5), (9999, 30, 2), (19_000, 3, 9), (1, 1, 99)]
)
def test_highest_density_run_is_the_shortest(bayes, n, a, b):
    row = bayes(f"predict beta:{a},{b} --trials {n} --interval hdi --json").rows["successes"]
    masses = stats.betabinom.pmf(np.arange(n + 1), n, float(a), float(b))
    order = np.argsort(-masses)
    likeliest = order[: np.searchsorted(masses[order].cumsum(), 0.95) + 1]
    assert (row["lower"], row["upper"]) == (likeliest.min(), likeliest.max())


def test_next_value_and_its_mean(bayes):
    values = np.array([4.1, 5.3, 4.8, 6.0, 3.9])
    saved = bayes(f"update normal {' '.join(map(str, values))} --json").out
    for flag, variance in (("", 1.2), ("--mean-only", 0.2)):
        (row,) = bayes(f"predict {flag} --json", saved).json["rows"]
        law = stats.t(4, values.mean(), values.std(ddof=1) * np.sqrt(variance))
        assert (row["lower"], row["upper"]) == pytest.approx(law.interval(0.95))


def test_categories(bayes):
    saved = bayes("update dirichlet red=3 green=5 blue=2 --json").out
    row = bayes("predict --trials 12 --above 4 --below 4 --json", saved).rows["red"]
    check(row, stats.betabinom(12, 4.0, 9.0), 4, 4)
    row = bayes("predict --trials 12 --mean-only --json", saved).rows["red"]
    assert row["upper"] == pytest.approx(12 * stats.beta(4.0, 9.0).ppf(0.975))


@pytest.mark.parametrize("flags", ["", "--pmf", "--mean-only"])
def test_explanation_and_plot(bayes, flags):
    assert bayes(f"predict beta:8,12 --trials 9 {flags} --explain --plot").status == 0
