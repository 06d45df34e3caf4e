"""Files of draws whose rows are not all alike."""

import math

import pytest

STAN = "# stan_version_major = 2\n# method = {}\n"


def test_log_weights_are_used(bayes):
    text = f"mu,.log_weight\n1,-1000\n5,{math.log(3) - 1000}\n9,-Inf\n"
    assert float(bayes("summarize --get mean", text).out) == pytest.approx(4)


def test_a_column_named_weight_needs_a_word(bayes):
    text = "mu,weight\n1,0.25\n5,0.75\n"
    assert bayes("summarize", text).refused("--weight 'weight'", "--weight 1")
    assert float(bayes("summarize --weight weight --get mean", text).out) == pytest.approx(4)
    assert bayes("summarize --weight 1 --get mean", text).out == "3\n0.5\n"
    assert bayes("summarize --get mean", "chain,mu,weight\n1,1,0.25\n1,5,0.75\n").out == "3\n0.5\n"


def test_the_variational_mean_is_no_draw(bayes):
    text = STAN.format("variational") + "lp__,log_p__,log_g__,mu\n# eta = 1\n0,0,0,100\n0,-3,-1,1\n0,-4,-2,3\n"
    assert bayes("summarize --get mean --get draws", text).out == "2\t2\n"


def test_an_optimiser_has_no_draws(bayes):
    assert bayes("summarize", STAN.format("optimize") + "lp__,mu\n-9,1\n-5,2\n-4,2.1\n").refused("optimiser")


def test_chains_are_not_joined(bayes):
    assert bayes("summarize", (STAN.format("sample") + "lp__,mu\n-9,1\n-5,2\n") * 2).refused("one by one")


def test_true_and_false(bayes):
    assert bayes("summarize --get mean", "x,flag\n" + "1,True\n2,False\n3,False\n6,False\n" * 2).out == "3\n0.25\n"


@pytest.mark.parametrize("unit", ["e200", "e-200"])
def test_draws_whose_spread_a_double_cannot_hold_are_refused(bayes, unit):
    text = f"x,y\n1{unit},1\n3{unit},2\ninf,6\n"
    assert bayes("summarize", text).refused("x reaches", "rescale")
    assert bayes("summarize --value y --get mean", text).out == "3\n"
