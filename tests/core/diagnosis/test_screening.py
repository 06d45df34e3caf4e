"""Diagnosis with uncertain rates, against simulation from the priors."""

import numpy as np
import pytest
from rates import SHARES, ends, rate


def test_a_study_without_false_positives_is_not_certainty(bayes):
    row = bayes("diagnose --prior 2% --tp 45 --fp 0 --fn 5 --tn 50 --result +,+,- --json").rows["diseased"]
    random = np.random.default_rng(0)
    hit, clear = rate(random, "45/50", 200_000), rate(random, "50/50", 200_000)
    sick, well = 0.02 * hit**2 * (1 - hit), 0.98 * (1 - clear) ** 2 * clear
    draws = sick / (sick + well)
    assert [(draws < end).mean() for end in ends(row)] == pytest.approx(SHARES, abs=0.006)
    assert row["mean"] == pytest.approx(draws.mean(), abs=0.003)
