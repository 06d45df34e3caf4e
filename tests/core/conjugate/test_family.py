"""Every update's joint draws, and those of its predictions, against its own marginals."""

import numpy as np
import pandas as pd
import pytest

GROUPS = "A=2/20 B=9/25 C=14/22"
CATEGORIES = "dirichlet --by g --category kind --count n"
TABLE = "g,kind,n\nx,a,8\nx,b,1\nx,c,3\ny,b,9\ny,c,4\nz,a,5\nz,b,5\n"
UPDATES = [
    (f"beta {GROUPS}", "--trials 30"),
    (f"beta {GROUPS} --prior hierarchical", "--trials 30"),
    ("beta A=300/1000 B=301/1000 C=299/1000 --prior hierarchical", "--trials 3000"),
    (f"gamma {GROUPS}", "--exposure 40"),
    (f"gamma {GROUPS} --prior hierarchical", "--exposure 40"),
    (CATEGORIES, "--trials 30"),
    (f"{CATEGORIES} --prior hierarchical", "--trials 30"),
    ("normal 1 2 4 7 3 5 4 4", ""),
    ("normal 1 2 4 7 --sigma 2", ""),
    ("normal 1 2 4 7 --prior normal:0,2", ""),
]


def check(rows, path):
    draws = pd.read_csv(path).drop(columns="chain")
    assert len(draws) >= 8000
    for row, name in zip(rows, draws, strict=True):
        for key, p in (("lower", 0.025), ("median", 0.5), ("upper", 0.975)):
            slack = 5 * np.sqrt(p * (1 - p) / 8000)
            assert (draws[name] < row[key]).mean() - slack < p < (draws[name] <= row[key]).mean() + slack, (name, key)


@pytest.mark.parametrize(("update", "future"), UPDATES)
def test_draws_agree_with_the_rows(bayes, tmp_path, update, future):
    flags = "--draws-file d.csv --ess 8000 --json"
    saved = bayes(f"update {update} {flags}", TABLE)
    check(saved.json["rows"], tmp_path / "d.csv")
    for command in (f"predict {future}", f"predict {future} --mean-only"):
        check(bayes(f"{command} {flags}", saved.out).json["rows"], tmp_path / "d.csv")


def test_hierarchical_draws_are_joint(bayes, tmp_path):
    rows = bayes(f"compare {GROUPS} --prior hierarchical --json").rows
    bayes(f"update beta {GROUPS} --prior hierarchical --draws-file d.csv --ess 20000")
    draws = pd.read_csv(tmp_path / "d.csv")
    assert (draws["B"] > draws["A"]).mean() == pytest.approx(rows["B"]["p_beats_control"], abs=0.005)
    assert draws["prior_strength"].is_unique


def test_predicted_categories_add_up_to_the_trials(bayes, tmp_path):
    assert bayes("predict dirichlet:0.001,2,3 --trials 9 --draws-file d.csv").status == 0
    assert set(pd.read_csv(tmp_path / "d.csv").drop(columns="chain").sum(axis=1)) == {9}
