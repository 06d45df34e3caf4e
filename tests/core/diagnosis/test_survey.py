"""A survey's prevalence against dense sums, and against simulation from the priors."""

import numpy as np
import pytest
from rates import SHARES, ends, rate
from scipy import integrate, special, stats

EDGE = 40.0


def by_brute_force(positives, tested, hits, alarms, prior):
    """Logits of the prevalence and their weights. Beyond the edges the likelihood is level, and the prior a power."""
    logits, step = np.linspace(-EDGE, EDGE, 2001, retstep=True)
    ill = special.expit(logits)[:, None, None]
    likelihood = stats.binom.pmf(positives, tested, np.minimum(ill * hits[0][:, None] + (1 - ill) * alarms[0], 1))
    weights = likelihood @ alarms[1] @ hits[1]
    weights *= np.exp(prior[0] * special.log_expit(logits) + prior[1] * special.log_expit(-logits))
    weights[[0, -1]] *= 0.5 + 1 / (step * np.array(prior))
    return logits, weights / weights.sum()


def rate_nodes(text):
    if "/" not in text:
        return np.array([float(text)]), np.ones(1)
    successes, trials = map(int, text.split("/"))
    nodes, weights = special.roots_jacobi(40, trials - successes, successes)
    return (1 + nodes) / 2, weights


@pytest.mark.parametrize("prior", [(0.001, 1), (1, 0.001), (0.001, 0.001), (1e-9, 5), (0.05, 0.02)], ids=str)
@pytest.mark.parametrize(
    ("positives", "tested", "sensitivity", "specificity"),
    [
        (50, 3330, "0.85", "0.995"),
        (30, 3330, "0.85", "0.995"),
        (2700, 3330, "0.85", "0.995"),
        (0, 20, "1", "1"),
        (50, 3330, "103/122", "399/401"),
        (40, 50, "18/20", "0.9"),
    ],
)
def test_priors_of_small_shape(bayes, prior, positives, tested, sensitivity, specificity):
    clear, chances = rate_nodes(specificity)
    logits, weights = by_brute_force(positives, tested, rate_nodes(sensitivity), (1 - clear, chances), prior)
    values = special.expit(logits)
    mean = weights @ values
    cut = special.expit(-5.02)  # halfway between two nodes
    command = f"diagnose --survey {positives}/{tested} --sens {sensitivity} --spec {specificity} --above {cut}"
    row = bayes(f"{command} --prior beta:{prior[0]},{prior[1]} --json").rows["prevalence"]
    assert row["mean"] == pytest.approx(mean, rel=1e-4, abs=0)
    assert row["sd"] == pytest.approx(np.sqrt(weights @ (values - mean) ** 2), rel=1e-4, abs=0)
    assert row["p_above"] == pytest.approx(weights[values > cut].sum(), rel=5e-3, abs=0)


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


@pytest.mark.parametrize("tested", [10**6, 10**9, 10**13])
@pytest.mark.parametrize(
    ("sensitivity", "specificity"), [("95/100", "49/50"), ("100/100", "50/50"), ("0.9", "50/50"), ("9/10", "9/10")]
)
def test_a_huge_survey_with_rates_that_press_against_1(bayes, tested, sensitivity, specificity):
    command = f"diagnose --survey {tested // 5}/{tested} --sens {sensitivity} --spec {specificity} --json"
    row, random = bayes(command).rows["prevalence"], np.random.default_rng(0)
    hit, alarm = rate(random, sensitivity, 400_000), 1 - rate(random, specificity, 400_000)
    prevalence = (random.beta(tested / 5, tested * 4 / 5, 400_000) - alarm) / (hit - alarm)
    weight = ((prevalence > 0) & (prevalence < 1)) / np.abs(hit - alarm)
    assert [weight @ (prevalence < end) / weight.sum() for end in ends(row)] == pytest.approx(SHARES, abs=0.003)
    assert row["mean"] == pytest.approx(weight @ prevalence / weight.sum(), abs=0.01 * row["sd"])


@pytest.mark.parametrize("shape", [0.003, 0.01, 0.03])
def test_a_prior_of_small_shape_keeps_six_digits(bayes, shape):
    def mass(low, high):
        """Under beta(shape, 1), the prevalence to the power of the shape is uniform."""

        def likelihood(power):
            return stats.binom.pmf(30, 3330, 0.005 + 0.845 * power ** (1 / shape))

        return integrate.quad(likelihood, low**shape, high**shape, points=[1e-6**shape], epsabs=0, epsrel=1e-9)[0]

    command = f"diagnose --survey 30/3330 --sens 0.85 --spec 0.995 --prior beta:{shape},1 --below 0.002 --json"
    below, above = mass(0, 0.002), mass(0.002, 0.05)
    assert bayes(command).rows["prevalence"]["p_below"] == pytest.approx(below / (below + above), abs=1e-6)
