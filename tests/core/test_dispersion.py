"""`update` keeps its model, and says how far the rows deny it."""

import numpy as np
import pytest
from scipy import stats

ROWS = [(5, 500), (45, 400), (0, 0), (10, 700), (55, 500)]


def words(rows):
    return " ".join(f"{k}/{n}" for k, n in rows)


def test_binomial_rows_give_the_chi_square_of_their_table(bayes):
    test = stats.chi2_contingency([(k, n - k) for k, n in ROWS if n])
    result = bayes(f"update beta {words(ROWS)} --json")
    assert result.facts["dispersion"] == pytest.approx(test.statistic / test.dof)
    assert result.rows["theta"]["alpha"] == 116
    assert "hierarchical" in result.err


def test_poisson_rows_give_the_chi_square_of_their_exposures(bayes):
    events, exposure = np.array([row for row in ROWS if row[1]]).T
    statistic = stats.chisquare(events, exposure * events.sum() / exposure.sum()).statistic
    assert bayes(f"update gamma {words(ROWS)} --json").facts["dispersion"] == pytest.approx(statistic / 3)


def test_rare_failures_in_huge_rows_keep_their_digits(bayes):
    rows = [(10**10 - failures, 10**10) for failures in (3, 9, 5)]
    test = stats.chi2_contingency([(k, n - k) for k, n in rows])
    assert bayes(f"update beta {words(rows)} --json").facts["dispersion"] == pytest.approx(test.statistic / 2, rel=1e-4)


@pytest.mark.parametrize("data", ["24/500 26/500", "HTTHTTTHTT", "3/10", "0/10 0/20"])
def test_rows_that_agree_get_no_warning(bayes, data):
    assert bayes(f"update beta {data} --json").err == ""


def test_batches_of_a_state_are_its_rows(bayes):
    for row in ROWS:
        last = bayes(f"update beta {words([row])} --state s.json --json")
    assert last.facts["dispersion"] == pytest.approx(bayes(f"update beta {words(ROWS)} --json").facts["dispersion"])
    assert "hierarchical" in bayes("predict s.json --trials 100").err


def test_only_the_group_that_is_overdispersed_is_named(bayes):
    result = bayes("update beta calm=24/500 calm=26/500 wild=5/500 wild=45/500 lone=1/9 --json")
    assert ("wild" in result.err, "calm" in result.err, result.rows["lone"]["dispersion"]) == (True, False, None)


def test_it_follows_the_released_columns(bayes):
    header = bayes("update beta A=1/9 A=2/9 B=3/9 --null 0.5 --format csv").out.splitlines()[0]
    assert header.endswith("log_evidence,log10_bayes_factor,dispersion")


def test_a_hierarchy_gives_its_groups_the_same_dispersion(bayes):
    data = "calm=24/500 calm=26/500 wild=5/500 wild=45/500 lone=40/900 far=300/1000"
    result = bayes(f"update beta {data} --prior hierarchical --json")
    wild = stats.chi2_contingency([(5, 495), (45, 455)], correction=False).statistic
    assert [row["dispersion"] for row in result.json["rows"]][1:] == [pytest.approx(wild), None, None, None, None]
    assert ("wild" in result.err, "calm" in result.err) == (True, False)


@pytest.mark.parametrize("scale", [1, 0.5])
def test_many_repeated_rows(bayes, scale):
    random = np.random.default_rng(0)
    group, times, days = random.integers(0, 2, 3000), random.integers(0, 4, 3000), random.integers(1, 6, 3000) * scale
    events = random.poisson(days * random.gamma(2, 0.3, 3000))
    table = "g,times,k,days\n" + "".join(f"{g},{t},{k},{d}\n" for g, t, k, d in zip(group, times, events, days))
    rows = bayes("update gamma --by g --count times --value k --exposure days --json", table).json["rows"]
    for row in rows:
        own = group == int(row["group"])
        k, n = (np.repeat(column[own], times[own]) for column in (events, days))
        pearson = stats.chisquare(k, n * k.sum() / n.sum()).statistic / (len(k) - 1)
        assert (row["shape"], row["rate"], row["dispersion"]) == pytest.approx((k.sum() + 0.5, n.sum(), pearson))
