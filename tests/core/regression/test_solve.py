"""Fits that have no answer, or whose sampler finds none."""

import pytest


def test_degenerate_fits(bayes):
    assert bayes("regress 'y ~ .'", "y,p,q\n1,1,2\n3,2,4\n2,3,6\n5,4,8\n").refused("p, q", "dependent")
    assert bayes("regress 'y ~ x' --prior ridge", "y,x\n1,1\n3,2\n5,3\n7,4\n").refused("exact", "--sigma")
    exact = bayes("regress 'y ~ x' --json", "y,x\n0.1,1\n0.2,2\n0.3,3\n").rows["x"]
    assert (exact["lower"], exact["upper"]) == pytest.approx((0.1, 0.1))
    assert bayes("regress 'y ~ .' --json", "y,p,q\n1,1,2\n3,2,7\n").rows["p"]["mean"] is None


def test_groups_that_explain_everything_are_refused(bayes, frame):
    frame["y"] = frame.groupby("g").y.transform("mean") + 2 * frame.a
    assert bayes("regress 'y ~ a + (1|g)'", frame.to_csv(index=False)).refused("--sigma")


def test_a_sampler_that_gives_up_exits_with_3_and_saves_no_state(bayes, frame, tmp_path, monkeypatch):
    monkeypatch.setattr("bayescli.core.inference.run.RHAT_LIMIT", 0.9)
    monkeypatch.setattr("bayescli.core.inference.run._MOST_DRAWS_PER_EFFECTIVE", 1)
    result = bayes("regress 'y ~ a' d.csv --prior laplace:0,1 --state s.json --require 'a.mean<0'")
    assert (result.status, "sigma" in result.out, (tmp_path / "s.json").exists()) == (3, True, False)
