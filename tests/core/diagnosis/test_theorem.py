"""Bayes' theorem with rates taken at face value."""

import pytest


def test_the_textbook_case(bayes):
    row = bayes("diagnose --prior 0.00001 --sens 0.999 --spec 0.999 --json").rows["diseased"]
    assert (row["posterior"], row["factor"]) == pytest.approx((0.00989, 989), rel=1e-3)
