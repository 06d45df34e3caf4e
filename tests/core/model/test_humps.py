"""Models whose humps multiply or hide, against sums over grids and states."""

import numpy as np
import pytest
from models import table
from scipy import special, stats


def test_a_phase_and_its_groups_wrap_round_together(bayes):
    random, g = np.random.default_rng(1), np.repeat(np.arange(4), 8)
    t = random.uniform(0, 24, len(g)).round(1)
    y = random.normal(3 * np.cos(2 * np.pi * (t - np.array([0.6, -0.5, 0.3, 0.1])[g]) / 24), 0.4).round(2)
    model = "mu ~ uniform(0, 24); ph[g] ~ normal(mu, 0.8); y ~ normal(3 * cos(2 * pi * (t - ph[g]) / 24), 0.4)"
    outcome = bayes(f"model '{model}' --above 12 --ess 1000 --json", table(g=g, t=t, y=y))

    mu, phase = np.arange(0.01, 24, 0.02), np.arange(-6, 30, 0.02)
    rows = stats.norm.logpdf(y, 3 * np.cos(2 * np.pi * (t - phase[:, None]) / 24), 0.4)
    groups = np.exp(rows.reshape(len(phase), 4, 8).sum(axis=2))
    weights = (stats.norm.pdf(phase, mu[:, None], 0.8) @ groups * 0.02).prod(axis=1)
    assert outcome.rows["mu"]["p_above"] == pytest.approx(np.average(mu > 12, weights=weights), abs=0.05)
    assert outcome.facts["log_evidence"] == pytest.approx(np.log(weights.mean()), abs=0.1)


def test_a_wrapped_hump_is_weighed_whole_under_an_unknown_spread(bayes):
    random, g = np.random.default_rng(1), np.repeat(np.arange(5), 10)
    t = random.uniform(0, 24, len(g)).round(1)
    y = random.normal(3 * np.cos(2 * np.pi * (t - np.array([0.7, 0.2, -0.5, 0.3, -0.2])[g]) / 24), 0.4).round(2)
    model = (
        "mu ~ uniform(0, 24); tau ~ halfnormal(3); ph[g] ~ normal(mu, tau);"
        "y ~ normal(3 * cos(2 * pi * (t - ph[g]) / 24), 0.4)"
    )
    outcome = bayes(f"model '{model}' --above 12 --json", table(g=g, t=t, y=y))

    mu, near = np.arange(0.025, 24, 0.05), np.arange(-2, 2, 0.04)
    phase, taus = np.r_[near, near + 24], np.arange(0.04, 6, 0.08)
    rows = stats.norm.logpdf(y, 3 * np.cos(2 * np.pi * (t - phase[:, None]) / 24), 0.4)
    groups = np.exp(rows.reshape(len(phase), 5, 10).sum(axis=2))
    marginals = np.array([(stats.norm.pdf(phase, mu[:, None], tau) @ groups).prod(axis=1) for tau in taus])
    weights = stats.halfnorm.pdf(taus, 0, 3) @ marginals
    assert outcome.rows["mu"]["p_above"] == pytest.approx(np.average(mu > 12, weights=weights), abs=0.035)


def test_each_subject_may_swap_its_two_rates(bayes):
    def level(fast, slow, t):
        return 10 * fast * slow / (fast - slow) * (np.exp(-slow * t) - np.exp(-fast * t))

    s, t = np.repeat(np.arange(4), 6), np.tile([0.5, 1, 2, 4, 8, 12], 4)
    c = np.random.default_rng(2).normal(level(np.array([1.2, 0.9, 1.5, 0.8])[s], 0.25, t), 0.05).round(3)
    model = (
        "a[s] ~ lognormal(-0.5, 0.8); e[s] ~ lognormal(-0.9, 0.8);"
        "c ~ normal(10 * a[s] * e[s] / (a[s] - e[s]) * (exp(-e[s] * t) - exp(-a[s] * t)), 0.05)"
    )
    rows = bayes(f"model '{model}' --above 0.5 --ess 800 --json", table(s=s, t=t, c=c)).rows

    log_a, log_e = np.meshgrid(np.linspace(-2, 1, 400), np.linspace(-2.001, 1.001, 400))
    prior = stats.norm.pdf(log_a, -0.5, 0.8) * stats.norm.pdf(log_e, -0.9, 0.8)
    for subject in range(4):
        means = level(np.exp(log_a)[..., None], np.exp(log_e)[..., None], t[s == subject])
        weights = prior * stats.norm.pdf(c[s == subject], means, 0.05).prod(axis=-1)
        expected = np.average(log_a > np.log(0.5), weights=weights)
        assert rows[f"a[{subject}]"]["p_above"] == pytest.approx(expected, abs=0.06)


def test_a_square_leaves_each_sign_open(bayes):
    roots = np.array([3, 2.5, 0.7, 1, 4])
    model = "mu ~ normal(1, 1); a[row] ~ normal(mu, 3); y ~ normal(a[row]^2, 0.05)"
    rows = bayes(f"model '{model}' --above 0 --ess 800 --json", table(y=roots**2)).rows

    mu = np.linspace(-5, 7, 601)[:, None]
    positive, negative = stats.norm.pdf(roots, mu, 3), stats.norm.pdf(-roots, mu, 3)
    weights = stats.norm.pdf(mu[:, 0], 1, 1) * (positive + negative).prod(axis=1)
    expected = np.average(positive / (positive + negative), axis=0, weights=weights)
    assert [rows[f"a[{row}]"]["p_above"] for row in range(1, 6)] == pytest.approx(expected, abs=0.06)


def test_two_change_points_have_a_light_far_hump(bayes):
    t = np.arange(1, 25)
    y = np.array([1, 2, 0, 2, 1, 5, 3, 6, 4, 5, 17, 13, 15, 18, 14, 16, 11, 9, 12, 8, 10, 9, 11, 10])
    model = (
        "first ~ integer(1, 22); second ~ integer(first + 1, 23); a ~ gamma(2, 0.3); b ~ gamma(2, 0.3);"
        "c ~ gamma(2, 0.3); y ~ poisson(if(t <= first, a, if(t <= second, b, c)))"
    )
    outcome = bayes(f"model '{model}' --above 12 --json", table(t=t, y=y))

    def log_marginal(counts):
        shape = 2 + counts.sum()
        return special.gammaln(shape) - shape * np.log(0.3 + len(counts)) + 2 * np.log(0.3)

    pairs = np.array([(first, second) for first in range(1, 23) for second in range(first + 1, 24)])
    logs = np.array([sum(map(log_marginal, np.split(y, pair))) for pair in pairs]) - np.log(22 * (23 - pairs[:, 0]))
    expected = special.softmax(logs) @ (pairs[:, 1] > 12)
    assert min(expected, 1 - expected) > 0.005
    assert outcome.rows["second"]["p_above"] == pytest.approx(expected, rel=0.35)
    evidence = special.logsumexp(logs) - special.gammaln(y + 1).sum()
    assert outcome.facts["log_evidence"] == pytest.approx(evidence, abs=0.04)


def test_a_part_of_a_mixture_needs_a_proper_prior(bayes):
    y = np.random.default_rng(3).normal(np.repeat([0, 4], 30)).round(2)
    model = "m1 ~ flat(); m2 ~ flat(); w ~ beta(2, 2); s ~ halfnormal(2); y ~ mixture(w, normal(m1, s), normal(m2, s))"
    assert bayes(f"model '{model}'", table(y=y)).refused("improper", "m1")


def test_a_new_class_in_a_new_school_of_a_known_region(bayes, tmp_path):
    model = "a[r] ~ normal(0, 10); b[s] ~ normal(a[r], 3); d[c] ~ normal(b[s], 4); y ~ normal(d[c], 1)"
    fit = bayes(f"model '{model}' --json", table(r=[1, 1, 2, 2], s=[1, 2, 3, 4], c=[1, 2, 3, 4], y=[5, 7, -9, -3]))
    (tmp_path / "fit.json").write_text(fit.out)
    row, variance = bayes("predict fit.json r=1 --json").rows["1"], 1 / (1 / 100 + 2 / 26)
    assert (row["mean"], row["sd"]) == pytest.approx((variance * 12 / 26, np.sqrt(variance + 26)), abs=0.3)


@pytest.mark.parametrize(
    ("mean", "curve", "noise"),
    [("a[g]^2 * x", lambda a, x: a**2 * x, 1), ("sin(a[g] * x)", lambda a, x: np.sin(a * x), 0.5)],
    ids=["signs", "frequencies"],
)
def test_labels_with_humps_in_a_hierarchy_that_has_its_own(bayes, mean, curve, noise):
    random, g = np.random.default_rng(3), np.repeat(np.arange(6), 8)
    x = np.tile(np.linspace(0.3, 5, 8), 6).round(2)
    y = random.normal(curve(random.normal(1.5, 0.5, 6)[g], x), noise).round(2)
    model = f"mu ~ normal(0.5, 3); a[g] ~ normal(mu, 0.5); y ~ normal({mean}, {noise})"
    outcome = bayes(f"model '{model}' --between 0,4 --ess 800 --json", table(g=g, x=x, y=y))

    mu, a = np.arange(-13, 13, 0.1), np.arange(-16, 16, 0.01)
    groups = stats.norm.pdf(y, curve(a[:, None], x), noise).reshape(len(a), 6, 8).prod(axis=2)
    weights = (stats.norm.pdf(a, mu[:, None], 0.5) @ groups * 0.01).prod(axis=1) * stats.norm.pdf(mu, 0.5, 3)
    assert outcome.rows["mu"]["p_between"] == pytest.approx(np.average((mu > 0) & (mu < 4), weights=weights), abs=0.06)
    assert outcome.facts["log_evidence"] == pytest.approx(np.log(weights.sum() * 0.1), abs=0.1)


def test_a_chance_that_rounds_to_one_does_not_make_its_logit_infinite_on_average(bayes):
    model = "p[row] ~ beta(1, 0.1); [10, 0] ~ binomial(10, p[row]); odds[row] = logit(p[row])"
    rows = bayes(f"model '{model}' --json").rows
    assert rows["odds[1]"]["mean"] is None
    assert rows["odds[2]"]["mean"] == pytest.approx(special.digamma(1) - special.digamma(10.1), abs=0.1)
