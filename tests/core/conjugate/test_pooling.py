"""Priors learned from groups, against scipy's optimiser and brute-force grids."""

import numpy as np
import pytest
from scipy import optimize, special, stats

PROPORTIONS = [
    [(2, 20), (9, 25), (14, 22)],
    [(0, 10), (0, 15), (1, 12)],
    [(30, 100), (30, 100), (30, 100), (31, 100)],
    [(0, 50), (50, 50), (3, 9), (0, 4)],
    [(1000, 10**6), (1300, 10**6), (800, 10**6)],
]
RATES = [
    [(2, 3.0), (19, 2.5), (7, 4.0)],
    [(0, 1.0), (1, 2.0), (2, 1.5)],
    [(20, 2.0), (20, 2.0), (21, 2.0), (19, 2.0)],
    [(5000, 1e9), (9000, 1e9), (0, 1e6), (100, 3e7)],
]


def arguments(groups):
    return " ".join(f"g{i}={k}/{n}" for i, (k, n) in enumerate(groups))


def log_marginal(family, groups, first, second):
    if family == "beta":
        return sum(stats.betabinom.logpmf(k, n, first, second) for k, n in groups)
    return sum(
        special.gammaln(first + k) - special.gammaln(first) - first * np.log1p(n / second) - k * np.log(second + n)
        for k, n in groups
    )


def grid(family, groups):
    """The prior's parameters, mean and strength at each cell, and the cell's weight."""
    pooled = sum(k for k, _ in groups) / sum(n for _, n in groups)
    step = np.linspace(-0.45 if family == "gamma" else -1, 1, 501)[:, None]
    place = (special.logit if family == "beta" else np.log)(pooled) + 0.02 * np.sinh(
        (8 if family == "beta" else 23) * step
    )
    strength = np.exp(np.linspace(-24, 21, 361))
    mean = special.expit(place) if family == "beta" else np.exp(np.minimum(place, 600))
    first, second = (
        (mean * strength, special.expit(-place) * strength)
        if family == "beta"
        else (strength + 0 * mean, strength / mean)
    )
    weight = np.gradient(place[:, 0])[:, None] * (mean * (1 - mean) if family == "beta" else 1) / np.sqrt(strength)
    # Past the largest double, each group's likelihood goes on falling as mean^-shape.
    logs = log_marginal(family, groups, first, second) - len(groups) * strength * np.maximum(place - 600, 0)
    weight = weight * np.exp(logs - logs.max())
    return first, second, mean[:, 0], strength, weight / weight.sum()


CASES = [("beta", groups) for groups in PROPORTIONS] + [("gamma", groups) for groups in RATES]


@pytest.mark.parametrize(("family", "groups"), CASES)
def test_hierarchy_matches_a_grid(bayes, family, groups):
    outcome = bayes(f"update {family} {arguments(groups)} --prior hierarchical --json")
    rows, (first, second, means, strengths, weight) = outcome.rows, grid(family, groups)
    for name, values, masses in (("prior_mean", means, weight.sum(1)), ("prior_strength", strengths, weight.sum(0))):
        for key, p in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
            if float(rows[name][key]) < 1e200:
                assert np.interp(rows[name][key], values, masses.cumsum() - masses / 2) == pytest.approx(p, abs=2e-3)
    kept = weight > 1e-11
    first, second, weight = first[kept], second[kept], weight[kept]
    for index, (k, n) in enumerate(groups[:2]):
        row = rows[f"g{index}"]
        law = (
            stats.beta(first + k, second + n - k)
            if family == "beta"
            else stats.gamma(first + k, scale=1 / (second + n))
        )
        mean = weight @ law.mean()
        assert row["mean"] == pytest.approx(mean, rel=5e-4)
        assert row["sd"] == pytest.approx(np.sqrt(weight @ (law.var() + (law.mean() - mean) ** 2)), rel=1e-3)
        for key, p in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
            if 1e-300 < row[key] != 1:
                assert weight @ law.cdf(row[key]) == pytest.approx(p, abs=1e-3), key


@pytest.mark.parametrize(("family", "groups"), CASES)
def test_empirical_prior_is_the_maximum_or_is_refused(bayes, family, groups):
    outcome = bayes(f"update {family} {arguments(groups)} --prior empirical --json")
    first, second, _, strengths, _ = grid(family, groups)
    logs = log_marginal(family, groups, first, second)[:, strengths < 1e7]
    if logs.max(axis=0).argmax() > logs.shape[1] - 20:
        assert outcome.refused("no finite maximum", "hierarchical")
        return
    found = np.array(outcome.facts["prior"].split(":")[1].split(","), dtype=float)
    best = optimize.minimize(
        lambda u: -log_marginal(family, groups, *np.exp(u)), np.log(found) + 0.3, method="Nelder-Mead", tol=1e-8
    )
    assert log_marginal(family, groups, *found) >= logs.max()
    assert found == pytest.approx(np.exp(best.x), rel=1e-3)


def test_predictions_average_over_the_hierarchy(bayes):
    groups = PROPORTIONS[0]
    saved = bayes(f"update beta {arguments(groups)} --prior hierarchical --json").out
    rows = bayes("predict --trials 6 --pmf --json", saved).json["rows"][:7]
    first, second, _, _, weight = grid("beta", groups)
    expected = [(weight * stats.betabinom.pmf(k, 6, first + 2, second + 18)).sum() for k in range(7)]
    assert [row["probability"] for row in rows] == pytest.approx(expected, abs=1e-4)


def test_a_million_trials_to_come_show_the_rate_itself(bayes):
    saved = bayes(f"update beta {arguments(PROPORTIONS[0])} --prior hierarchical --json")
    rate, row = saved.rows["g1"], bayes("predict --trials 1000000 --json", saved.out).rows["g1"]
    for key in ("mean", "sd", "lower", "upper"):
        assert row[key] / 1e6 == pytest.approx(rate[key], abs=0.05 * rate["sd"])


def categories(counts):
    cells = [f"g{g},{name},{count}\n" for g, row in enumerate(counts) for name, count in zip("abc", row)]
    return "g,kind,n\n" + "".join(cells)


DIRICHLET = "update dirichlet --by g --category kind --count n --json --prior"


@pytest.mark.parametrize("counts", [[[8, 1, 3], [0, 9, 4], [5, 5, 0]], [[900, 50, 1], [800, 200, 0], [990, 3, 9]]])
def test_empirical_dirichlet(bayes, counts):
    rows = bayes(f"{DIRICHLET} empirical", categories(counts)).rows

    def loss(logs):
        return -stats.dirichlet_multinomial.logpmf(counts, np.exp(logs), np.sum(counts, axis=1)).sum()

    best = np.exp(optimize.minimize(loss, np.zeros(3), method="Nelder-Mead", tol=1e-8).x)
    assert [rows["g0", name]["alpha"] for name in "abc"] - np.array(counts[0]) == pytest.approx(best, rel=1e-5)


@pytest.mark.parametrize("counts", [[[8, 1, 3], [0, 9, 4], [5, 5, 0]], [[6, 3, 0]] * 3])
def test_hierarchical_dirichlet_matches_importance_sampling(bayes, counts):
    rows = bayes(f"{DIRICHLET} hierarchical", categories(counts)).rows
    random = np.random.default_rng(0)
    strength = np.exp(random.uniform(-6, 18, 200_000))
    alpha = random.dirichlet(np.ones(3), len(strength)) * strength[:, None]
    weight = np.prod([stats.dirichlet_multinomial.pmf(row, alpha, sum(row)) for row in counts], axis=0) * strength**-0.5
    weight /= weight.sum()
    assert weight @ (strength < rows["prior_strength"]["median"]) == pytest.approx(0.5, abs=0.05)
    for index, name in enumerate("abc"):
        own = alpha[:, index] + counts[0][index]
        law, row = stats.beta(own, strength + sum(counts[0]) - own), rows["g0", name]
        assert row["mean"] == pytest.approx(weight @ law.mean(), abs=0.08 * row["sd"])
        assert weight @ law.cdf(row["upper"]) == pytest.approx(0.975, abs=0.008)


def test_groups_that_do_not_differ_have_no_empirical_dirichlet(bayes):
    assert bayes(f"{DIRICHLET} empirical", categories([[6, 3, 1]] * 3)).refused("hierarchical")
