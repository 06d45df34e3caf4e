"""Draws say what they can support, and no more."""

import numpy as np
import pytest
from scipy import stats

from bayescli.core.distributions.draws import CountDraws, Draws
from bayescli.core.summary import Questions, summarize


def chains_of(law, count=4000, rows=1):
    return law.rvs((rows, 4, count // 4), random_state=3).astype(float)


def as_text(chains):
    return "x\n" + "\n".join(map(str, chains.ravel().tolist()))


@pytest.mark.parametrize("count", [400, 4000])
@pytest.mark.parametrize(
    "law",
    [stats.norm(), stats.gamma(1), stats.halfnorm(), stats.t(10), stats.poisson(0.2), stats.beta(0.1, 1)],
    ids=lambda law: law.dist.name,
)
def test_ordinary_draws_keep_their_moments(law, count):
    draws = Draws(chains_of(law, count, rows=100))
    assert draws.mean() == pytest.approx(law.mean(), abs=5 * law.std() / count**0.5)
    assert draws.sd() == pytest.approx(law.std(), rel=0.4)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("law", [stats.cauchy(), stats.lognorm(3), stats.lognorm(90)], ids=["cauchy", "wide", "vast"])
def test_heavy_tails_have_no_moments(law, sign):
    columns = summarize(Draws(sign * chains_of(law, rows=20)))
    assert np.isnan([columns[name] for name in ("mean", "sd", "mcse")]).all()
    assert np.isfinite(columns["median"]).all()


def test_a_bound_keeps_the_moments():
    shares = np.minimum(1e-9 * chains_of(stats.lognorm(3)), 1)
    assert Draws(shares, support=(0, 1)).sd() == pytest.approx(shares.std(ddof=1), rel=1e-9, abs=0)


def test_only_certain_events_have_probability_0_or_1():
    chains = np.repeat(chains_of(stats.beta(50, 50)), 2, axis=0)
    draws = Draws(chains, support=([0, -np.inf], [1, np.inf]))
    columns = summarize(draws, Questions(above=0, below=1, between=(0.9, 1)))
    least = 1 / min(columns["ess_bulk"][0], columns["ess_tail"][0], 4000)
    assert columns["p_above"].tolist() == columns["p_below"].tolist() == [1, 1 - least]
    assert columns["p_between"].tolist() == [least, least]


def test_a_count_that_was_never_drawn_is_still_possible():
    columns = summarize(CountDraws(np.zeros((1, 4, 250))), Questions(above=0, below=0, between=(0.2, 0.8)))
    assert [columns[name][0] for name in ("p_above", "p_below", "p_between")] == [0.001, 0, 0]


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("law", [stats.halfnorm(5), stats.halfcauchy(), stats.expon()], ids=lambda law: law.dist.name)
def test_the_density_respects_a_bound(law, sign):
    draws, bound = Draws(sign * chains_of(law, 20_000)), law.support()[0]
    points = bound + np.array([-0.02, 0, 0.05, 1])
    assert np.exp(draws.log_density(sign * points[:, None]))[:, 0] == pytest.approx(law.pdf(points), rel=0.12)
    assert sign * draws.mode() == pytest.approx(bound, abs=0.2)


@pytest.mark.parametrize(("law", "mode"), [(stats.gamma(2), 1), (stats.poisson(1.5), 1)], ids=["gamma", "poisson"])
def test_a_mode_near_a_bound_stays_off_it(law, mode):
    assert Draws(chains_of(law, 20_000)).mode() == pytest.approx(mode, abs=0.2)


def test_notes_say_what_the_draws_could_not_support(bayes):
    result = bayes("summarize --above 1e12", as_text(chains_of(stats.cauchy())))
    said = " ".join((result.out + result.err).split())
    assert "No mean or sd is given for x" in said
    assert "one over the effective sample size" in said
    assert "has no mean" not in said


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "law",
    [stats.gamma(0.2), stats.beta(0.5, 0.5), stats.lognorm(2), stats.invgamma(1), stats.cauchy(), stats.norm(1e6)],
    ids=lambda law: law.dist.name,
)
def test_the_density_follows_poles_steep_rises_and_long_tails(law, sign):
    points = law.ppf([0.01, 0.025, 0.1, 0.5, 0.9, 0.975, 0.99])
    found = np.exp(Draws(sign * chains_of(law, 8000, rows=20)).log_density(sign * points[:, None]))
    assert found.mean(axis=1) == pytest.approx(law.pdf(points), rel=0.1)


def test_rounded_draws_have_a_smooth_density():
    points = np.array([-1.05, 0, 0.05, 1.5])
    draws = Draws(chains_of(stats.norm(), 20_000).round(1))
    assert np.exp(draws.log_density(points[:, None]))[:, 0] == pytest.approx(stats.norm.pdf(points), rel=0.06)


def test_the_density_parts_two_humps():
    chains, points = chains_of(stats.norm(), 20_000), np.array([-1, 0, 1, 19, 20])
    chains[:, 0] += 20
    expected = 0.75 * stats.norm.pdf(points) + 0.25 * stats.norm.pdf(points, 20)
    assert np.exp(Draws(chains).log_density(points[:, None]))[:, 0] == pytest.approx(expected, rel=0.1)
