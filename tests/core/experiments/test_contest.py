"""`compare` against scipy.stats on fine grids, closed forms and simulation."""

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

LOGITS = np.linspace(-28, 28, 141)


def expectation(arms, own, function):
    """The mean of function(x) under one arm, on panels that break at every arm's quantiles."""
    tails = 1 / (1 + np.exp(-LOGITS[LOGITS <= 0]))
    breaks = np.unique([end(tails) for arm in [*arms, own] for end in (arm.ppf, arm.isf)])
    breaks = np.union1d(breaks, np.clip(0, breaks[0], breaks[-1]))  # a ratio jumps at zero
    nodes, weights = np.polynomial.legendre.leggauss(6)
    half = np.diff(breaks)[:, None] / 2
    x = (breaks[:-1, None] + half * (1 + nodes)).ravel()
    mass = (half * weights).ravel() * own.pdf(x)
    return mass @ function(x) / mass.sum()


def check(rows, arms, minimize=False, loss=True):
    def beats(arm, x):
        return arm.sf(x) if minimize else arm.cdf(x)

    def wins(index, x):
        return np.prod([beats(other, x) for other in arms[:index] + arms[index + 1 :]], axis=0)

    centre, control = arms[0].median(), arms[0]
    ideal = sum(expectation(arms, arm, lambda x, i=i: (x - centre) * wins(i, x)) for i, arm in enumerate(arms))
    for i, (row, arm) in enumerate(zip(rows, arms, strict=True)):
        assert row["p_best"] == pytest.approx(expectation(arms, arm, lambda x, i=i: wins(i, x)), abs=1e-6)
        if loss:
            expected = (ideal - (arm.mean() - centre)) * (-1 if minimize else 1)
            assert row["expected_loss"] == pytest.approx(expected, abs=1e-5 * arm.std(), rel=1e-10)
        if i == 0:
            continue
        assert row["p_beats_control"] == pytest.approx(expectation(arms, arm, lambda x: beats(control, x)), abs=1e-6)
        for end, p in (("_lower", 0.025), ("", 0.5), ("_upper", 0.975)):
            assert difference_cdf(arm, control, row["diff" + end]) == pytest.approx(p, abs=2e-6), end
            assert ratio_cdf(arm, control, 1 + row["lift" + end]) == pytest.approx(p, abs=2e-6), end


class Moved:
    def __init__(self, arm, move):
        self.ppf, self.isf = (lambda p: move(arm.ppf(p))), (lambda p: move(arm.isf(p)))


def within(control, move):
    return lambda x: np.clip(move(x), control.ppf(1e-13), control.isf(1e-13))


def difference_cdf(arm, control, gap):
    return expectation([Moved(arm, within(control, lambda x: x - gap))], control, lambda x: arm.cdf(x + gap))


def ratio_cdf(arm, control, ratio):
    def below(x):
        return np.where(x > 0, arm.cdf(x * ratio), arm.sf(x * ratio))

    return expectation([Moved(arm, within(control, lambda x: x / ratio))], control, below)


def arguments(counts):
    return " ".join(f"arm{i}={k}/{n}" for i, (k, n) in enumerate(counts))


@pytest.mark.parametrize("minimize", [False, True])
@pytest.mark.parametrize(
    "counts",
    [
        [(50, 1000), (65, 1000), (58, 1000)],
        [(0, 10), (0, 10)],
        [(0, 10), (10, 10), (1, 2)],
        [(3, 10), (300_000_000, 10**9)],
        [(300_000_000, 10**9), (3, 10)],
        [(50_000_000, 10**9), (50_010_000, 10**9)],
        [(0, 10**9), (3, 10**9), (0, 10)],
        [(10**8 - 3, 10**8), (10**8 - 1, 10**8)],
    ],
)
def test_proportions(bayes, counts, minimize):
    rows = bayes(f"compare {arguments(counts)} {'--minimize' * minimize} --prior uniform --json").json["rows"]
    check(rows, [stats.beta(k + 1.0, n - k + 1.0) for k, n in counts], minimize)


@pytest.mark.parametrize("prior", ["1,1", "0.5,0.5", "0.01,0.01"])
@pytest.mark.parametrize("counts", [[(0, 10**9), (2, 10**9), (0, 10**8)], [(0, 10), (0, 30)], [(1, 10**9), (0, 10)]])
def test_rates_near_one_mirror_those_near_zero(bayes, counts, prior):
    low = bayes(f"compare {arguments(counts)} --prior {prior} --minimize --json").json["rows"]
    high = bayes(f"compare {arguments((n - k, n) for k, n in counts)} --prior {prior} --json").json["rows"]
    for near_zero, near_one in zip(low, high):
        assert near_one["p_best"] == pytest.approx(near_zero["p_best"], abs=1e-6)
        assert near_one["expected_loss"] == pytest.approx(near_zero["expected_loss"], abs=1e-5 * near_zero["sd"])
    assert high[1]["diff_upper"] == pytest.approx(-low[1]["diff_lower"], rel=1e-4, abs=1e-15)


@pytest.mark.parametrize("shape", [0.001, 0.01, 0.5, 3])
@pytest.mark.parametrize("counts", [[(0, 2), (0, 7)], [(0, 1), (4, 3)], [(5, 1), (0, 3)], [(10**9, 1000), (3, 1e-6)]])
def test_the_ratio_of_two_rates_is_a_beta_prime(bayes, counts, shape):
    row = bayes(f"compare {arguments(counts)} --model gamma --prior {shape},0 --min-lift 10% --json").rows["arm1"]
    (a, s), (b, t) = ((k + shape, n) for k, n in counts)
    ratio = stats.betaprime(b, a, scale=s / t)
    assert row["p_beats_control"] == pytest.approx(ratio.sf(1), abs=1e-6)
    assert row["p_min_lift"] == pytest.approx(ratio.sf(1.1), abs=1e-6)
    for end, p in (("_lower", 0.025), ("", 0.5), ("_upper", 0.975)):
        if (expected := ratio.ppf(p)) < 1e15:
            assert row["lift" + end] == pytest.approx(expected - 1, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("counts", [[(12, 3.5), (0, 1), (30, 7)], [(10**6, 1e-3), (10**6 + 900, 1e-3)]])
def test_rates(bayes, counts):
    rows = bayes(f"compare {arguments(counts)} --model gamma --json").json["rows"]
    check(rows, [stats.gamma(k + 0.5, scale=1 / n) for k, n in counts])


def test_a_hundred_arms(bayes):
    counts = [(k, 2000) for k in np.random.default_rng(1).binomial(2000, 0.05, 100)]
    rows = bayes(f"compare {arguments(counts)} --json").json["rows"]
    x = np.linspace(0.01, 0.12, 1500)
    arms = stats.beta(*(np.array([(k + 1.0, n - k + 1.0) for k, n in counts]).T[:, :, None]))
    all_below = arms.cdf(x).prod(axis=0)
    best = np.trapezoid(arms.pdf(x) / arms.cdf(x) * all_below, x)
    ideal = x[0] + integrate.simpson(1 - all_below, x=x)
    assert [row["p_best"] for row in rows] == pytest.approx(best, abs=1e-6)
    assert [row["expected_loss"] for row in rows] == pytest.approx(ideal - arms.mean()[:, 0], abs=4e-8)


@pytest.mark.parametrize(("shift", "unit"), [(0, 1), (10, 1e-9), (1e6, 1e9)])
@pytest.mark.parametrize("sizes", [(2, 2), (3, 3), (4, 2000), (40, 4, 9)])
def test_means_from_a_file_for_each_arm(bayes, tmp_path, sizes, shift, unit):
    random, arms = np.random.default_rng(2), []
    for index, size in enumerate(sizes):
        values = (shift + random.normal(size=size)) * unit
        np.savetxt(tmp_path / f"arm{index}.txt", values)
        arms.append(stats.t(size - 1.0, values.mean(), stats.sem(values)))
    rows = bayes(f"compare {' '.join(f'arm{i}.txt' for i in range(len(sizes)))} --model normal --json").json["rows"]
    check(rows, arms, loss=min(sizes) > 3)
    if sizes == (2, 2):
        assert rows[0]["expected_loss"] is None
    if sizes == (3, 3):
        tails = np.geomspace(1e-7, 1e9, 4001) * unit
        x = arms[0].median() + np.r_[-tails[::-1], tails]
        loss = integrate.simpson(arms[0].cdf(x) * arms[1].sf(x), x=x)
        assert rows[0]["expected_loss"] == pytest.approx(loss, rel=1e-5, abs=0)


@pytest.mark.parametrize("counts", [[(5, 100), (9, 100)], [(0, 10), (3, 10)], [(3, 10), (0, 10)], [(0, 10), (0, 10)]])
def test_highest_density_intervals_are_the_shortest(bayes, counts):
    row = bayes(f"compare {arguments(counts)} --prior uniform --interval hdi --json").rows["arm1"]
    control, arm = (stats.beta(k + 1.0, n - k + 1.0) for k, n in counts)
    random = np.random.default_rng(3)
    base, other = control.rvs(400_000, random), arm.rvs(400_000, random)
    for name, draws in (("diff", np.sort(other - base)), ("lift", np.sort(other / base - 1))):
        low, high = row[f"{name}_lower"], row[f"{name}_upper"]
        assert ((low <= draws) & (draws <= high)).mean() == pytest.approx(0.95, abs=0.002)
        assert high - low == pytest.approx((draws[380_000:] - draws[:20_000]).min(), rel=0.03)


@pytest.mark.parametrize("trials", [15, 25, 100, 400])
def test_a_tiny_chance_keeps_its_digits(bayes, trials):
    exact = pytest.approx(float((trials + 1) * mp.beta(trials + 2, trials + 1)), rel=1e-3, abs=0)
    arms = f"A=0/{trials} B={trials}/{trials}"
    row = bayes(f"compare {arms} --control B --json").rows["A"]
    assert (row["p_best"], row["p_beats_control"]) == (exact, exact)
    assert bayes(f"compare {arms} --minimize --json").rows["B"]["p_best"] == exact


@pytest.mark.parametrize("counts", [[(3, 10), (300, 10)], [(10**6, 1000), (2 * 10**4, 17)], [(0, 1), (90, 1)]])
def test_a_tiny_chance_between_rates(bayes, counts):
    row = bayes(f"compare {arguments(counts)} --model gamma --json").rows["arm0"]
    (a, s), (b, t) = ((k + 0.5, n) for k, n in counts)
    assert row["p_best"] == pytest.approx(stats.betaprime(b, a, scale=s / t).cdf(1), rel=1e-3, abs=0)


def test_a_tiny_chance_among_several_arms(bayes):
    counts = [(20, 1000), (150, 1000), (160, 1000), (5, 100)]
    rows = bayes(f"compare {arguments(counts)} --json").json["rows"]
    x = np.linspace(0.001, 0.5, 20_001)
    arms = stats.beta(*(np.array([(k + 1.0, n - k + 1.0) for k, n in counts]).T[:, :, None]))
    best = np.trapezoid(np.exp(arms.logpdf(x) - arms.logcdf(x) + arms.logcdf(x).sum(axis=0)), x)
    assert [row["p_best"] for row in rows] == pytest.approx(best, rel=1e-3, abs=0)


def test_a_tiny_chance_between_heavy_tails(bayes):
    table = "arm,y\n" + "".join(f"A,{y}\nB,{y + 3000}\n" for y in range(6))
    # So far apart, the gap is crossed by one arm's tail or by the other's, never by both.
    exact = 2 * stats.t(5, 0, stats.sem(range(6))).sf(3000)
    assert bayes("compare --model normal --json", table).rows["A"]["p_best"] == pytest.approx(exact, rel=0.01, abs=0)


def test_each_group_is_its_own_contest(bayes):
    table = "country,variant,successes,trials\nfr,A,5,100\nfr,B,9,100\nde,B,20,90\nde,A,30,100\n"
    rows = bayes("compare --arm variant --by country --min-lift 5% --minimize --json", table).rows
    control, arm = stats.beta(31.0, 71.0), stats.beta(21.0, 71.0)
    check([rows["de", "A"], rows["de", "B"]], [control, arm], minimize=True)
    assert rows["de", "B"]["p_min_lift"] == pytest.approx(ratio_cdf(arm, control, 0.95), abs=1e-6)


def test_a_rare_win_of_a_light_tail_over_a_heavy_one(bayes):
    rows = "arm,mean,sd,size\nA,0,1,1000\nB,200,1,8\n"
    outcome = bayes("compare --arm arm --value mean --sd sd --count size --json", rows)
    assert outcome.rows["A"]["p_best"] == pytest.approx(stats.t.sf(200 * np.sqrt(8), 7), rel=0.01, abs=0)
