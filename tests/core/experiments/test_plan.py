"""A plan against the tests that follow it."""

import numpy as np
import pytest
from scipy import stats


def test_the_planned_size_has_its_power(bayes):
    facts = bayes("plan --baseline 5% --lift 10% --per-day 2000 --arms 3 --json").facts
    size, random = facts["per_arm"], np.random.default_rng(1)
    first, second = (stats.beta(k + 1, size - k + 1) for k in random.binomial(size, [[0.05], [0.055]], (2, 100_000)))
    scores = (second.mean() - first.mean()) / np.hypot(first.std(), second.std())
    assert np.mean(stats.norm.cdf(scores) >= 0.95) == pytest.approx(0.8, abs=0.005)
    assert (facts["days"] - 1) * 2000 < 3 * size <= facts["days"] * 2000


def test_a_mean_has_the_power_of_its_t_test(bayes):
    size = bayes("plan --baseline 31.5 --sd 80 --lift -5% --sure 97.5% --power 90% --json").facts["per_arm"]
    df, shift = 2 * size - 2, 1.575 / 80 * np.sqrt(size / 2)
    assert stats.nct.sf(stats.t.ppf(0.975, df), df, shift) == pytest.approx(0.9, abs=1e-4)


@pytest.mark.parametrize("lift", [10, 2.5, 1.5])
def test_a_few_values_are_just_enough_for_their_own_posteriors(bayes, lift):
    size = bayes(f"plan --baseline 100 --sd 1 --lift {lift}% --json").facts["per_arm"]
    random = np.random.default_rng(0)

    def power(count):
        values = random.normal([[[lift]], [[0]]], 1, (2, 1500, count))
        errors = stats.sem(values, axis=2)[..., None] * random.standard_t(count - 1, (2, 1, 2000))
        lifted, control = values.mean(axis=2, keepdims=True) + errors
        return np.mean((lifted > control).mean(axis=1) >= 0.95)

    assert power(size - 1) < 0.8 < power(size)


@pytest.mark.parametrize("looks", [1, 2, 5, 14])
def test_looks_against_a_multivariate_normal(bayes, looks):
    facts = bayes(f"plan --baseline 10 --sd 20 --lift 5% --looks {looks} --json").facts
    shares = np.arange(1, looks + 1) / looks
    correlation = np.sqrt(np.minimum.outer(shares, shares) / np.maximum.outer(shares, shares))

    def ever_ships(sure, size=0):
        scores = stats.multivariate_normal(0.5 / 20 * np.sqrt(size * shares / 2), correlation, seed=1, abseps=1e-4)
        return 1 - scores.cdf(np.full(looks, stats.norm.ppf(sure)))

    assert facts["false_wins"] == pytest.approx(ever_ships(0.95), abs=3e-4)
    assert ever_ships(facts["sure_each_look"]) == pytest.approx(0.05, abs=3e-4)
    assert ever_ships(facts["sure_each_look"], facts["per_arm_with_looks"]) == pytest.approx(0.8, abs=3e-4)


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        ("--baseline 5 --lift 10%", "--sd"),
        ("--baseline 5% --lift 10", "10%"),
        ("--baseline 95% --lift 10%", "outside"),
        ("--baseline 5% --lift 0", "zero"),
        ("--baseline 5% --lift 10% --sure 40%", "--sure"),
        ("--baseline 5% --lift 10% --looks 5000", "--looks"),
    ],
)
def test_impossible_plans(bayes, flags, word):
    assert bayes(f"plan {flags}").refused(word)


def test_every_form_of_output(bayes):
    for form in ("--explain --plot", "--format csv", "--format markdown"):
        assert "24601" in bayes(f"plan --baseline 5% --lift 10% --looks 3 {form}").out
