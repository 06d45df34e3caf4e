"""Rows that are summaries give what their values give."""

import pytest
from experiments import csv, users

TABLE = users()
SUMMARIES = TABLE.groupby(["arm", "visits"]).score.agg(n="size", mean="mean", sd="std").reset_index()


@pytest.mark.parametrize("command", ["compare --arm arm", "update normal --by arm"])
def test_summaries_are_their_values(bayes, command):
    flags = f"{command} --get mean --get upper"
    values = bayes(f"{flags} --value score", csv(TABLE.sort_values("arm"))).out.split()
    summaries = bayes(f"{flags} --value mean --sd sd --count n --missing zero", csv(SUMMARIES)).out.split()
    assert list(map(float, summaries)) == pytest.approx(list(map(float, values)))
    assert len(values) >= 4


@pytest.mark.parametrize("name", ["sd", "stddev", "spend_sd", "stddev_samp(spend)"])
@pytest.mark.parametrize("command", ["compare --arm arm", "compare --arm arm --model revenue", "update normal"])
def test_an_unused_sd_is_ambiguous(bayes, command, name):
    assert bayes(f"{command} --value mean --count n", f"arm,n,mean,{name}\nA,9,10,8\nB,9,11,9\n").refused(name, "sd")


def test_summaries_that_cannot_be_read(bayes):
    command = "update normal --value mean --sd sd"
    assert bayes(command, "n,mean,sd\n3,2,1\n").refused("--count")
    assert bayes(f"{command} --count n", "n,mean,sd\n3,2,-1\n").refused("line 2")
    assert bayes(f"{command} --count n", "n,mean,sd\n3,2,1\n1,5,\n").refused("--missing")
    assert bayes("update normal --value mean --sd 0 --count n --get mu.mle", "n,mean,sd\n3,2,1\n3,4,1\n").out == "3\n"
