"""Segments, and what a sampled comparison may claim."""

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

GOOD = "good,A,1\ngood,A,2\ngood,A,4\ngood,B,5\ngood,B,7\ngood,B,6\n"
SEGMENTS = "compare --arm arm --by site --value y"


@pytest.mark.parametrize(
    ("rows", "arms", "cause"),
    [
        ("bad,A,1\nbad,A,2\n", "A", "two arms"),
        ("bad,A,1\nbad,A,2\nbad,C,3\n", "AC", "improper"),
        ("bad,A,1\nbad,A,2\nbad,B,\n", "AB", "no data"),
        ("bad,B,1\nbad,B,2\nbad,C,3\nbad,C,5\n", "BC", "no arm 'A'"),
    ],
)
def test_a_segment_without_an_answer_gets_nulls(bayes, rows, arms, cause):
    command = f"{SEGMENTS} --control A --missing drop --json"
    result, alone = bayes(command, "site,arm,y\n" + rows + GOOD), bayes(command, "site,arm,y\n" + GOOD)
    assert result.rows["good", "B"]["p_best"] == alone.rows["good", "B"]["p_best"]
    assert (result.rows["good"]["best"], result.facts["model"]) == ("B", "normal")
    nulls = [(row["name"], row["p_best"], row["best"]) for row in result.json["rows"] if row["group"] == "bad"]
    assert nulls == [(arm, None, None) for arm in arms]
    assert cause in result.err
    assert bayes(command, "site,arm,y\n" + rows).refused(cause)
    for extra in ("--format csv", "--format markdown", "--explain --plot"):
        assert bayes(command.replace("--json", extra), "site,arm,y\n" + rows + GOOD).status == 0


@pytest.mark.parametrize("model", ["normal", "revenue"])
def test_segments_have_independent_draws(bayes, tmp_path, model):
    data = "site,arm,y\n" + GOOD + "bad,A,1\n" + GOOD.replace("good", "twin")
    rows = bayes(f"{SEGMENTS} --model {model} --draws-file d.csv --json", data).rows
    draws = pd.read_csv(tmp_path / "d.csv", nrows=20_000)
    assert list(draws) == ["chain", "good.A", "good.B", "twin.A", "twin.B"]
    assert abs(stats.spearmanr(draws["good.A"], draws["twin.A"]).statistic) < 0.06
    assert (draws["good.B"] > draws["good.A"]).mean() == pytest.approx(rows["good", "B"]["p_best"], abs=0.03)


def test_a_sampled_chance_is_never_certain(bayes):
    command = "compare A=10/1000 B=900/1000 --prior hierarchical"
    result = bayes(f"{command} --min-lift 10% --json")
    first, second = result.json["rows"]
    bound = 1 / min(row[size] for row in (first, second) for size in ("ess_bulk", "ess_tail"))
    nearness = [first["p_best"], *(1 - second[name] for name in ("p_best", "p_beats_control", "p_min_lift"))]
    assert nearness == pytest.approx([bound] * 4)
    assert any("too near 0 or 1" in note for note in result.json["notes"])
    assert bayes(f"{command} --require 'A.p_best<1e-9'").status == 1
    assert bayes(f"{command} --min-lift -100% --json").rows["B"]["p_min_lift"] == 1


@pytest.mark.parametrize("model", ["A=5/100 B=9/100 --prior hierarchical", "--model revenue"])
def test_ess_and_seed_hold(bayes, model):
    data = "arm,revenue\n" + GOOD.replace("good,", "")
    assert bayes(f"compare {model} --ess 60000 --require 'ess_bulk>=60000' -q", data).status == 0
    first, again, other = (bayes(f"compare {model} --seed {seed} --get p_best", data).out for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(
    ("arms", "control"),
    [("new Old", "Old"), ("canary stable", "stable"), ("main control", "control"), ("b a", "b")],
)
def test_the_control_has_a_usual_name(bayes, arms, control):
    assert bayes(f"compare {' '.join(f'{arm}=5/90' for arm in arms.split())} --json").facts["control"] == control


def test_a_requirement_passes_over_the_control_alone(bayes):
    command = "compare A=50/1000 B=65/1000 C=70/1000 -q --require"
    wanted = ["lift>0", "lift>0.35", "A.lift>0"]
    assert [bayes(f"{command} '{text}'").status for text in wanted] == [0, 1, 1]
    with_gap = "site,arm,y\nbad,A,1\nbad,A,2\n" + GOOD
    assert [bayes(f"{SEGMENTS} -q --require '{key}>0'", with_gap).status for key in ("good.diff", "diff")] == [0, 1]


@pytest.mark.parametrize(
    ("model", "prior", "likelihood"),
    [
        ("beta", stats.beta(2, 3), stats.binom.pmf),
        ("gamma", stats.gamma(2, scale=1 / 3), lambda k, n, rate: stats.poisson.pmf(k, n * rate)),
    ],
)
def test_the_bayes_factor_for_separate_rates(bayes, model, prior, likelihood):
    def evidence(*arms):
        rates = np.linspace(0, 1 if model == "beta" else 3, 6001)
        return integrate.simpson(prior.pdf(rates) * np.prod([likelihood(*arm, rates) for arm in arms], axis=0), x=rates)

    arms = [(50, 71), (48, 89), (9, 30)]
    facts = bayes(f"compare a=50/71 b=48/89 c=9/30 --model {model} --prior 2,3 --null equal --json").facts
    assert facts["log10_bayes_factor"] == pytest.approx(np.log10(np.prod([*map(evidence, arms)]) / evidence(*arms)))


def test_what_has_no_test_of_equality(bayes):
    assert bayes("compare A=1,2,4 B=3,4,7 --null equal").refused("beta or gamma")
    assert bayes("compare A=1/9 B=3/9 --model gamma --null equal").refused("proper")
    assert bayes("compare A=1/9 B=3/9 --null 0.5").refused("equal")


def test_lists_of_whole_numbers_are_values(bayes):
    assert bayes("compare old=120,131,118 new=140,139,150 --get mle").out.split() == ["123", "143"]


def test_arms_finer_than_a_double_are_refused(bayes):
    assert bayes("compare A=1,2 B=5,6 C=9,9 --sigma 1e-20").refused("too fine")
