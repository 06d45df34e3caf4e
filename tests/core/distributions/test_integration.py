"""Quadrature against mixtures with known answers, and against brute-force grids where prior and data conflict."""

import numpy as np
import pytest
from scipy import optimize, special, stats

from bayescli.core.distributions.integration import integrate, tabulate
from bayescli.core.numerics.links import IDENTITY, LOG
from bayescli.core.numerics.quadrature import Unknown
from bayescli.errors import BayesError

LEVELS = np.array([0.025, 0.5, 0.975])


def two_normals(points, share, far, widths):
    """Humps at 0 and at `far`, along every unknown."""
    near_hump = np.log(share) + stats.norm(0, widths[0]).logpdf(points).sum(axis=-1)
    return np.logaddexp(near_hump, np.log1p(-share) + stats.norm(far, widths[1]).logpdf(points).sum(axis=-1))


@pytest.mark.parametrize("unknowns", [1, 2])
@pytest.mark.parametrize(("far", "widths"), [(4.4, (0.02, 0.02)), (-9, (2e-5, 3e-5)), (6, (0.3, 0.2))])
def test_two_humps_are_both_weighed(unknowns, far, widths):
    grid = integrate(lambda points: two_normals(points, 0.3, far, widths), [Unknown(IDENTITY, 0.4)] * unknowns)
    assert grid.settled
    assert grid.log_integral == pytest.approx(0, abs=1e-7)
    assert grid.weights @ grid.points == pytest.approx(0.7 * far)
    marginal, outward = grid.marginals[-1], np.sign(far) * widths[1]
    assert marginal.tail(far + outward, upper=far > 0) == pytest.approx(0.7 * stats.norm.sf(1), rel=1e-5)
    assert marginal.invert(np.array([0.35]), upper=far > 0) == pytest.approx(far, abs=1e-4 * widths[1])
    assert marginal.mode() == pytest.approx(far, abs=1e-4 * widths[1])


def test_the_region_of_highest_density_has_a_gap_only_where_both_humps_reach_it():
    shares = np.array([0.5, 0.001, 0.999])
    table, logs = tabulate(lambda u: two_normals(u[..., None], shares, 5, (0.01, 0.01)), IDENTITY, np.zeros(3))
    assert logs == pytest.approx(0, abs=1e-7)
    ends = table.highest_density(0.9)
    both, one = 0.01 * stats.norm.isf(0.05), 0.01 * stats.norm.isf((1 - 0.9 / 0.999) / 2)
    assert ends["lower"] == pytest.approx([-both, 5 - one, -one], abs=1e-7)
    assert ends["upper"] == pytest.approx([5 + both, 5 + one, one], abs=1e-7)
    assert ends["gap_lower"] == pytest.approx([both, np.nan, np.nan], abs=1e-7, nan_ok=True)
    assert ends["gap_upper"] == pytest.approx([5 - both, np.nan, np.nan], abs=1e-7, nan_ok=True)


def test_mass_that_lies_out_of_reach_is_admitted():
    def gamma_of_tiny_shape(u):
        return 0.001 * u - np.exp(u)

    assert not integrate(lambda points: gamma_of_tiny_shape(points[:, 0]), [Unknown(LOG, 0.0)]).settled
    with pytest.raises(BayesError):
        tabulate(gamma_of_tiny_shape, LOG, np.zeros(1))


def weights_of(logs):
    return np.exp(logs - special.logsumexp(logs))


def mean_on_a_grid(count, gap, rate):
    """Values with mean `gap` and variance 1, under mu ~ normal(0, 1) and sigma ~ exponential(rate)."""
    u, step = np.linspace(-3, 9, 24_001, retstep=True)
    variance = np.exp(2 * u)
    logs = -(count - 1) * (u + np.log(2 * np.pi) / 2) - count / variance / 2 - np.log(count) / 2
    logs += stats.norm(0, np.sqrt(1 + variance / count)).logpdf(gap) + stats.expon(scale=1 / rate).logpdf(np.exp(u)) + u
    weights, shrink = weights_of(logs), count / (count + variance)
    kept = weights > 1e-18
    given = stats.norm(gap * shrink[kept], np.sqrt(1 - shrink[kept]))
    return u[kept], weights[kept], given, special.logsumexp(logs) + np.log(step)


@pytest.mark.parametrize(
    "command", ["update normal --prior normal:0,1", "regress 'y ~ 1' --prior Intercept=normal:0,1"]
)
@pytest.mark.parametrize("seed", range(6))
def test_a_mean_that_conflicts_with_its_prior(bayes, command, seed):
    random = np.random.default_rng(seed)
    count, rate, share = 2 * int(10 ** random.uniform(1, 3)), 10 ** random.uniform(-2, 0), random.uniform(0.1, 0.9)

    def excess_of_data_hump(gap):
        _, weights, given, _ = mean_on_a_grid(count, gap, rate)
        return weights @ (given.mean() > 0.7 * gap) - share

    gap = optimize.brentq(excess_of_data_hump, 1, 500, xtol=1e-5)
    u, weights, given, log_evidence = mean_on_a_grid(count, gap, rate)
    data = "y\n" + f"{gap - 1}\n{gap + 1}\n" * (count // 2)
    command += f" --prior sigma=exponential:{rate} --json"
    result = bayes(command, data)
    mu, sigma = result.json["rows"]
    assert result.facts["log_evidence"] == pytest.approx(log_evidence, abs=1e-5)
    assert [mu["mean"], sigma["mean"]] == pytest.approx([weights @ given.mean(), weights @ np.exp(u)], rel=1e-5)
    assert [weights @ given.cdf(mu[end]) for end in ("lower", "median", "upper")] == pytest.approx(LEVELS, abs=1e-5)
    if command.startswith("update"):  # a regression's map is the joint mode
        assert weights @ given.pdf(mu["map"]) >= max(weights @ given.pdf(x) for x in given.mean()[::20]) * (1 - 1e-6)

    mu = bayes(command + " --interval hdi --level 0.99", data).json["rows"][0]
    ends = [mu[name] for name in ("lower", "gap_lower", "gap_upper", "upper")]
    assert [weights @ given.cdf(end) for end in ends] @ np.array([-1, 1, -1, 1]) == pytest.approx(0.99, abs=1e-5)
    assert [weights @ given.pdf(end) for end in ends] == pytest.approx([weights @ given.pdf(ends[0])] * 4, rel=1e-3)


def test_each_group_finds_its_own_humps(bayes):
    gaps = {"agrees": 1.0, "data win": 60.0, "both": 97.05, "prior wins": 140.0}
    data = "g,y\n" + "".join(f"{g},{gap - 1}\n{g},{gap + 1}\n" * 500 for g, gap in gaps.items())
    rows = bayes("update normal --by g --prior normal:0,1 --prior sigma=exponential:1 --json", data).rows
    for group, gap in gaps.items():
        _, weights, given, _ = mean_on_a_grid(1000, gap, 1)
        assert rows[group, "mu"]["mean"] == pytest.approx(weights @ given.mean(), rel=1e-6)


def levels_on_a_grid(levels, each, effects, prior_sd):
    """Balanced levels with unit variance within; sigma ~ exponential(1), sd_g ~ halfnormal(prior_sd), no intercept."""
    noise, root = np.linspace(-1, 6, 351)[:, None], np.linspace(1e-3, 1.6, 801)
    spread = 3 * np.log(root)
    of_means = np.exp(2 * spread) + np.exp(2 * noise) / each
    logs = -levels * (each - 1) * noise - levels * each * np.exp(-2 * noise) / 2
    logs = logs - levels / 2 * np.log(of_means) - effects @ effects / of_means / 2
    logs += noise - np.exp(noise) + 2 * np.log(root) - np.exp(2 * spread) / prior_sd**2 / 2
    weights = weights_of(logs)
    return (weights * np.exp(noise)).sum(), (weights * np.exp(spread)).sum()


@pytest.mark.parametrize("seed", range(6))
def test_levels_that_differ_more_than_their_prior_allows(bayes, seed):
    random = np.random.default_rng(seed)
    levels, each, prior_sd = (
        int(random.integers(3, 9)),
        2 * int(random.integers(5, 60)),
        10 ** random.uniform(-2.3, -1.5),
    )
    pattern = random.normal(size=levels)
    pattern /= np.sqrt(np.mean(pattern**2))

    def noise_beyond_halfway(size):
        return levels_on_a_grid(levels, each, size * pattern, prior_sd)[0] - (1 + np.hypot(1, size)) / 2

    # The noise explains small differences between the levels; at some size, the levels' own sd takes over.
    size = 10.0
    if noise_beyond_halfway(1.5) * noise_beyond_halfway(300) < 0:
        size = optimize.brentq(noise_beyond_halfway, 1.5, 300, xtol=1e-3)
    effects = size * pattern
    data = "g,y\n" + "".join(f"g{g},{e - 1}\ng{g},{e + 1}\n" * (each // 2) for g, e in enumerate(effects))
    priors = f"--prior sigma=exponential:1 --prior sd_g=halfnormal:{prior_sd}"
    result = bayes(f"regress 'y ~ 0 + (1|g)' {priors} --json", data)
    assert result.facts["method"] == "quadrature"
    found = [result.rows[name]["mean"] for name in ("sigma", "sd_g")]
    assert found == pytest.approx(levels_on_a_grid(levels, each, effects, prior_sd), rel=1e-4)


def slopes_on_a_grid(count, size):
    """Two orthogonal slopes, of `size` and minus that, under the default hierarchical prior; noise of variance 1."""
    noise, spread = np.linspace(-1, 6, 176)[:, None], np.linspace(-20, 3, 1151)
    apart = np.exp(2 * spread) + np.exp(2 * noise) / count
    logs = -(count - 2) * noise - count * np.exp(-2 * noise) / 2 - np.log(apart * (apart + 2)) / 2 - size**2 / apart
    weights = weights_of(logs + noise - np.exp(noise) / 100 + spread - np.exp(spread) * 100)
    return (weights * np.exp(noise)).sum(), (weights * size * np.exp(2 * spread) / apart).sum()


def test_slopes_that_differ_more_than_their_prior_allows(bayes):
    count = 80
    size = optimize.brentq(lambda size: slopes_on_a_grid(count, size)[1] - size / 2, 1, 100, xtol=0.02)
    rows = [f"{x},{z},{size * (x - z) + x * z}\n" for x in (-1, 1) for z in (-1, 1)]
    priors = "--prior hierarchical --prior prior_sd=exponential:100 --prior sigma=exponential:0.01"
    result = bayes(f"regress 'y ~ 0 + x + z' {priors} --json", "x,z,y\n" + "".join(rows) * (count // 4))
    found = [result.rows[name]["mean"] for name in ("sigma", "x")]
    assert found == pytest.approx(slopes_on_a_grid(count, size), rel=1e-4)


def test_a_long_tail_that_needs_a_very_large_grid(bayes):
    command = "update gamma --by g --prior hierarchical --value k --exposure t --json"
    rows = bayes(command, "g,k,t\na,100,337\nb,20860,83019\n").rows
    assert rows["b"]["mean"] == pytest.approx(20860 / 83019, rel=1e-3)
