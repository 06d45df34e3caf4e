"""A survey's prevalence against dense sums, under priors that pile up at 0 or 1."""

import numpy as np
import pytest
from scipy import special, stats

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
