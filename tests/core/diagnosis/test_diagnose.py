"""Diagnosis with uncertain rates, against simulation from the priors."""

import numpy as np
import pytest
from scipy import stats

SHARES = [0.025, 0.5, 0.975]


def ends(row):
    return [row["lower"], row["median"], row["upper"]]


def rate(random, text, size):
    if "/" not in text:
        return float(text)
    k, n = map(int, text.split("/"))
    return random.beta(k + 1, n - k + 1, size)


def test_the_textbook_case(bayes):
    row = bayes("diagnose --prior 0.00001 --sens 0.999 --spec 0.999 --json").rows["diseased"]
    assert (row["posterior"], row["factor"]) == pytest.approx((0.00989, 989), rel=1e-3)


def test_a_study_without_false_positives_is_not_certainty(bayes):
    row = bayes("diagnose --prior 2% --tp 45 --fp 0 --fn 5 --tn 50 --result +,+,- --json").rows["diseased"]
    random = np.random.default_rng(0)
    hit, clear = rate(random, "45/50", 200_000), rate(random, "50/50", 200_000)
    sick, well = 0.02 * hit**2 * (1 - hit), 0.98 * (1 - clear) ** 2 * clear
    draws = sick / (sick + well)
    assert [(draws < end).mean() for end in ends(row)] == pytest.approx(SHARES, abs=0.006)
    assert row["mean"] == pytest.approx(draws.mean(), abs=0.003)


@pytest.mark.parametrize(
    ("k", "n", "sensitivity", "specificity"),
    [
        (50, 3330, "103/122", "399/401"),
        (0, 500, "9/10", "50/50"),
        (200, 200, "18/20", "0.95"),
        (30, 100, "0.9", "0.8"),
        (3, 1000, "0.9", "0.95"),
        (12, 30, "3/5", "2/4"),
    ],
)
def test_a_survey(bayes, k, n, sensitivity, specificity):
    row = bayes(f"diagnose --survey {k}/{n} --sens {sensitivity} --spec {specificity} --json").rows["prevalence"]
    random = np.random.default_rng(0)
    angle = np.linspace(0, np.pi, 400_002)[1:-1]
    prevalence = (1 - np.cos(angle)) / 2
    hit, clear = rate(random, sensitivity, len(angle)), rate(random, specificity, len(angle))
    weight = np.sin(angle) * stats.binom.pmf(k, n, prevalence * hit + (1 - prevalence) * (1 - clear))
    weight /= weight.sum()
    error = 4 * np.sqrt(weight @ weight)
    assert np.interp(ends(row), prevalence, weight.cumsum()) == pytest.approx(SHARES, abs=error / 2)
    assert row["mean"] == pytest.approx(weight @ prevalence, abs=error * row["sd"])


@pytest.mark.parametrize(
    ("sensitivity", "specificity"), [("103/122", "399/401"), ("0.85", "95/100"), ("45/50", "0.99")]
)
def test_a_huge_survey_leaves_only_the_doubt_about_the_test(bayes, sensitivity, specificity):
    command = f"diagnose --survey 20000000/100000000 --sens {sensitivity} --spec {specificity} --json"
    row, random = bayes(command).rows["prevalence"], np.random.default_rng(0)
    hit, alarm = rate(random, sensitivity, 400_000), 1 - rate(random, specificity, 400_000)
    prevalence = (0.2 - alarm) / (hit - alarm)
    weight = (prevalence > 0) / (hit - alarm)
    assert [weight @ (prevalence < end) / weight.sum() for end in ends(row)] == pytest.approx(SHARES, abs=0.003)
