"""A quantile against the order statistics that bound it in any population."""

import numpy as np
import pandas as pd
import pytest
from experiments import csv
from scipy import stats

COMMAND = "compare --arm arm --value ms --json --metric"


def timings(size):
    random = np.random.default_rng(2)
    return pd.DataFrame({"arm": np.tile(["old", "new"], size), "ms": random.lognormal(4, 1, 2 * size)})


@pytest.mark.parametrize(("metric", "level"), [("median", 0.5), ("p99", 0.99), ("P2.5", 0.025)])
def test_the_interval_ends_at_the_binomial_ranks(bayes, metric, level):
    table = timings(2000)
    rows = bayes(f"{COMMAND} {metric}", csv(table)).rows
    for name, arm in table.groupby("arm"):
        ranks = np.searchsorted(np.sort(arm.ms), [rows[name]["lower"], rows[name]["upper"]])
        assert ranks == pytest.approx(stats.binom.interval(0.95, 2000, level), abs=2)
        assert rows[name]["mle"] == pytest.approx(np.quantile(arm.ms, level))


def test_a_histogram_is_its_values(bayes):
    table = timings(500).round(-1)
    histogram = table.groupby(["arm", "ms"], sort=False).size().reset_index(name="requests")
    assert bayes(f"{COMMAND} p90 --count requests", csv(histogram)).rows == bayes(f"{COMMAND} p90", csv(table)).rows


def test_arms_that_tie_share_the_win(bayes):
    row = bayes("compare A=7,7,7,7,7,7,7 B=7,7,7,7,7,7,7 --metric median --json").rows["B"]
    assert (row["p_best"], row["p_beats_control"], row["lift"]) == (0.5, 0.5, 0)


def test_what_a_quantile_refuses(bayes):
    # 0.99^367 is over 2.5%, and 0.99^368 is under it.
    assert bayes(f"{COMMAND} p99", csv(timings(367))).refused("368")
    assert bayes(f"{COMMAND} p99", csv(timings(368))).status == 0
    assert bayes(f"{COMMAND} p100", csv(timings(9))).refused("p99")
    assert bayes(f"{COMMAND} median --state s.json", csv(timings(9))).refused("--state")
    assert bayes("compare --arm arm --outcome won --metric p90", "arm,won\nA,1\nB,0\n").refused("--value")
