"""`mle` against scipy.stats likelihoods, maximised and profiled by brute force."""

import numpy as np
import pytest
from scipy import optimize, stats

FALL = stats.chi2.ppf(0.95, 1) / 2
FAMILIES = {
    "normal": (lambda mean, sd: (stats.norm, (mean, sd)), (3.0, 2.0)),
    "lognormal": (lambda mean, sd: (stats.lognorm, (sd, 0, np.exp(mean))), (1.0, 0.7)),
    "gamma": (lambda shape, rate: (stats.gamma, (shape, 0, 1 / rate)), (2.5, 0.5)),
    "weibull": (lambda shape, scale: (stats.weibull_min, (shape, 0, scale)), (1.5, 20.0)),
    "beta": (lambda a, b: (stats.beta, (a, b)), (2.0, 5.0)),
    "negative-binomial": (lambda size, mean: (stats.nbinom, (size, size / (size + mean))), (1.5, 9.0)),
}


def simulate(family, size, parameters=None, seed=0):
    law, arguments = FAMILIES[family][0](*(parameters or FAMILIES[family][1]))
    return law.rvs(*arguments, size=size, random_state=seed).astype(float)


def table(values, events=None):
    events = np.ones(len(values), bool) if events is None else events
    return "x,seen\n" + "".join(f"{x!r},{int(seen)}\n" for x, seen in zip(values.tolist(), events))


def fit(bayes, family, values, events=None):
    return bayes(f"mle {family} --value x {'' if events is None else '--event seen'} --json", table(values, events))


def check(bayes, family, values, events=None, tolerance=1e-6):
    outcome = fit(bayes, family, values, events)
    rows, seen = outcome.json["rows"], np.ones(len(values), bool) if events is None else events
    logs = np.array([family not in ("normal", "lognormal"), True])

    def log_likelihood(point):
        law, arguments = FAMILIES[family][0](*np.where(logs, np.exp(np.where(logs, point, 0)), point))
        density = law.logpmf if family == "negative-binomial" else law.logpdf
        limits, times = np.unique(values[~seen], return_counts=True)
        censored = times @ law.logsf(limits, *arguments)
        return max(density(values[seen], *arguments).sum() + censored, -1e100)

    def coordinate(index, key):
        return np.log(float(rows[index][key])) if logs[index] else float(rows[index][key])

    peak = np.array([coordinate(i, "mle") for i in (0, 1)])
    sd = np.array([row["se"] / (row["mle"] if log else 1) for row, log in zip(rows, logs)])
    top = log_likelihood(peak)
    assert outcome.facts["log_likelihood"] == pytest.approx(top, rel=1e-9, abs=tolerance)

    def profile(index, value):
        def loss(offset):
            point = peak + offset * sd
            point[index] = value
            return -log_likelihood(point)

        with np.errstate(all="ignore"):
            return -optimize.minimize_scalar(loss, (-0.01, 0.01), tol=1e-6).fun

    for index in (0, 1):
        before, after = (top - profile(index, peak[index] + step * sd[index]) for step in (-0.01, 0.01))
        assert (before, after) == pytest.approx((5e-5, 5e-5), rel=0.03, abs=tolerance)
        for key in ("lower", "upper"):
            if rows[index][key] not in (0, "inf"):
                assert top - profile(index, coordinate(index, key)) == pytest.approx(FALL, abs=10 * tolerance), key


@pytest.mark.parametrize("size", [4, 60])
@pytest.mark.parametrize("family", FAMILIES)
def test_estimates_errors_and_profile_intervals(bayes, family, size):
    check(bayes, family, simulate(family, size, seed=3))


@pytest.mark.parametrize(("size", "share"), [(40, 0.6), (300, 0.01), (12_000, 0.7)])
@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "negative-binomial"])
def test_censoring(bayes, family, size, share):
    values = simulate(family, size)
    limit = np.quantile(values, share)
    check(bayes, family, np.minimum(values, limit), values < limit)


@pytest.mark.parametrize(
    ("family", "parameters"),
    [
        ("gamma", (0.02, 1)),
        ("gamma", (1e6, 1)),
        ("weibull", (0.05, 1)),
        ("weibull", (1e5, 3)),
        ("beta", (0.05, 0.4)),
        ("beta", (2, 1e6)),
        ("beta", (1e5, 3e5)),
        ("beta", (1e6, 2)),
        ("negative-binomial", (0.03, 50)),
        ("negative-binomial", (30, 2)),
        ("negative-binomial", (5, 1e6)),
        ("normal", (1e9, 1)),
        ("lognormal", (0, 30)),
    ],
)
def test_extreme_shapes(bayes, family, parameters):
    check(bayes, family, simulate(family, 100, parameters, seed=1), tolerance=1e-5)


@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.parametrize("censored", [False, True])
@pytest.mark.parametrize(
    ("family", "powers"), [("normal", (1, 1)), ("gamma", (0, -1)), ("weibull", (0, 1)), ("exponential", (-1,))]
)
def test_units_do_not_matter(bayes, family, powers, censored, unit):
    values = simulate("gamma", 25)
    events = np.arange(25) % 3 > 0 if censored else None
    plain, scaled = (fit(bayes, family, values * factor, events).json["rows"] for factor in (1, unit))
    for before, after, power in zip(plain, scaled, powers, strict=True):
        for key in ("mle", "se", "lower", "upper"):
            assert after[key] == pytest.approx(before[key] * unit**power, rel=1e-6, abs=0)


@pytest.mark.parametrize(("k", "n"), [(3, 10), (0, 10), (10, 10), (1, 10**9), (4 * 10**8, 10**9)])
def test_binomial_profile(bayes, k, n):
    outcome = bayes(f"mle {k}/{n} --at 0.4 --json")
    top = np.log(stats.binom.pmf(k, n, k / n))
    assert outcome.facts["log_likelihood"] == pytest.approx(top, abs=1e-7)
    assert outcome.facts["log_likelihood_at"] == pytest.approx(stats.binom.logpmf(k, n, 0.4), rel=1e-6)
    for end in {outcome.rows["theta"]["lower"], outcome.rows["theta"]["upper"]} - {0, 1}:
        assert top - np.log(stats.binom.pmf(k, n, end)) == pytest.approx(FALL, abs=1e-6)


@pytest.mark.parametrize("counts", [[3, 0, 7, 2], [0, 0, 0]])
def test_poisson_profile(bayes, counts):
    outcome = bayes(f"mle poisson {' '.join(map(str, counts))} --json")
    top = stats.poisson.logpmf(counts, np.mean(counts)).sum()
    assert outcome.facts["log_likelihood"] == pytest.approx(top)
    assert top - stats.poisson.logpmf(counts, outcome.rows["rate"]["upper"]).sum() == pytest.approx(FALL)


@pytest.mark.parametrize("family", ["gamma", "weibull", "negative-binomial"])
def test_groups_get_what_each_would_alone(bayes, family):
    groups = {name: simulate(family, size, seed=size) for name, size in (("a", 30), ("b", 8), ("c", 100))}
    text = "g,x\n" + "".join(f"{name},{x!r}\n" for name, values in groups.items() for x in values.tolist())
    together = bayes(f"mle {family} --value x --by g --json", text).rows
    for name, values in groups.items():
        for row in fit(bayes, family, values).json["rows"]:
            for key in ("mle", "se", "lower", "upper"):
                assert float(together[name, row["name"]][key]) == pytest.approx(float(row[key]), rel=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_auto_finds_the_family(bayes, family):
    flag = "--discrete" * (family == "negative-binomial")
    assert bayes(f"mle auto {flag} --value x --json", table(simulate(family, 3000))).facts["best"] == family


@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "negative-binomial"])
def test_no_finite_maximum(bayes, family):
    assert bayes(f"mle {family} 0.3 0.3 0.3").refused("no finite maximum")
    assert fit(bayes, family, np.array([0.1, 0.2, 0.5]), np.array([0, 0, 1], bool)).refused("no finite maximum")
    assert fit(bayes, family, np.array([0.1, 0.2, 0.5]), np.zeros(3, bool)).refused("no finite maximum")


FAILURES = [30, 95, 160, 240, 310]


def few_failures(survivors, unit=1.0):
    return "t,failed,n\n" + "".join(f"{t * unit},1,1\n" for t in FAILURES) + f"{365 * unit},0,{survivors}\n"


@pytest.mark.parametrize("family", ["weibull", "lognormal", "gamma", "normal"])
def test_five_failures_among_thousands(bayes, family):
    values = np.r_[FAILURES, np.full(5000, 365.0)]
    check(bayes, family, values, values < 365)


@pytest.mark.parametrize("unit", [1e-6, 1, 3600])
def test_a_billion_survivors_leave_a_power_law(bayes, unit):
    """Far below its scale, a Weibull's or a gamma's cdf is a power of time, whose exponent has a formula."""
    power = 1 / np.log(365 / np.array(FAILURES)).mean()
    for family in ("weibull", "gamma"):
        outcome = bayes(f"mle {family} --value t --event failed --count n --json", few_failures(10**9, unit))
        assert outcome.rows["shape"]["mle"] == pytest.approx(power, rel=1e-6)
        assert outcome.rows["shape"]["se"] == pytest.approx(power / 5**0.5, rel=1e-5)


def test_a_survivor_far_beyond_tightly_bunched_failures(bayes):
    values = np.r_[0.965, 0.953, np.ones(70_000), 2.65]
    check(bayes, "gamma", values, values < 1)


def test_auto_ranks_every_family_under_heavy_censoring(bayes):
    rows = bayes("mle auto --value t --event failed --count n --json", few_failures(5000)).rows
    assert set(rows) == {"exponential", "weibull", "lognormal", "gamma", "normal"}


@pytest.mark.parametrize(
    ("values", "counts"), [("0 0 1 3 9 24", True), ("1 1 2 3 9 24", False), ("0 0.5 1 9", False), ("-1 0 3 9", False)]
)
def test_auto_never_ranks_counts_against_densities(bayes, values, counts):
    names = set(bayes(f"mle auto {values} --json").rows)
    assert names == {"poisson", "negative-binomial"} if counts else names.isdisjoint({"poisson", "negative-binomial"})


@pytest.mark.parametrize("family", ["normal", "weibull"])
@pytest.mark.parametrize("event", ["", "--event seen"])
def test_a_group_that_cannot_be_fitted_leaves_the_others(bayes, family, event):
    text = "g,x,seen,n\nflat,2,1,3\nnone,4,1,0\ngood,1,1,1\ngood,2,0,1\ngood,6,1,1\none,5,1,1\n"
    command = f"mle {family} --value x --count n {event} --at 1,2 --json"
    together, alone = bayes(f"{command} --by g", text), bayes(f"{command} --where g=good", text)
    for name, row in alone.rows.items():
        assert together.rows["good", name]["upper"] == pytest.approx(row["upper"])
        assert [together.rows[group, name]["mle"] for group in ("flat", "one")] == [None, None]
    assert together.rows["good"]["log_likelihood_at"] == pytest.approx(alone.facts["log_likelihood_at"])
    assert "groups flat, one" in together.err
    assert bayes(f"{command} --by g --where g=flat", text).refused("no finite maximum")


def test_a_group_without_trials_leaves_the_others(bayes):
    outcome = bayes("mle a=3/10 b=0/0 --json")
    assert [outcome.rows[group]["mle"] for group in "ab"] == [0.3, None]


def test_auto_keeps_a_family_for_the_groups_that_it_fits(bayes):
    rows = bayes("mle auto --value x --by g --json", "g,x\na,2.5\na,2.5\nb,5\nb,5.1\nb,5.3\n").rows
    assert (rows["a"]["name"], rows["a", "normal"]["aic"]) == ("exponential", None)
    assert rows["b", "normal"]["aic"] < rows["b", "exponential"]["aic"]
