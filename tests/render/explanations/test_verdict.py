"""What a comparison says, and says first."""

import pytest
from experiments import csv, users


def verdict(outcome):
    assert outcome.status == 0, outcome.err
    return " ".join(outcome.out.rpartition("\n\n")[2].split())


@pytest.mark.parametrize(
    ("arguments", "opening", "later"),
    [
        ("A=50/1000 B=90/1000", "B is best on the success rate", "B is 78.9% above A (95% interval +29% to +151%)"),
        ("old=100,102,98 new=115,117,113 --minimize", "old is lowest on the mean", "new is 15% above old"),
        ("A=50/1000 B=90/1000 C=95/1000", "C and B each beat A", "no arm is clearly best"),
        ("A=50/1000 B=90/1000 C=150/1000", "C is best", "C and B each beat A"),
        ("A=50/1000 B=90/1000 --min-lift 60%", "No arm clearly reaches the minimum lift of 60%", "B is best"),
        ("A=50/1000 B=90/1000 --min-lift 10%", "B reaches the minimum lift of 10%", "B is best"),
        ("A=90/1000 B=50/1000 --min-lift -5%", "No arm clearly avoids being over 5% worse than A", "A is best"),
        ("A=500/10000 B=520/9000", "Do not act on this: the split is broken", "B is best"),
        ("A=100/1000 B=105/1000 C=50/1000", "No arm is clearly best", "C is clearly worse than A"),
        ("A=0/100 B=0/100", "No arm is clearly best", "B is level with A"),
        ("A=10,10 B=10.1,10.1 --sigma 0.5", "No arm is clearly best", "B is 1% above A"),
        ("A=-1,-2,-3 B=3,4,5", "B is best", "B is 6 above A"),
    ],
)
def test_the_verdict(bayes, arguments, opening, later):
    said = verdict(bayes(f"compare {arguments}"))
    assert said.startswith(opening)
    assert later in said


def test_a_failed_guardrail_comes_first(bayes):
    table = users()
    table = table.assign(score=table.score + 5 * (table.arm == "B"), crashed=(table.age + (table.arm == "B") > 2) * 1)
    said = verdict(bayes("compare --arm arm --value score --outcome crashed --lower-is-better crashed", csv(table)))
    assert said.startswith("Guardrail failed: B is worse than A on crashed")
    assert "B is best on mean score" in said


@pytest.mark.parametrize(
    ("flags", "metric", "step"),
    [
        ("--successes clicks --trials visits", "clicks/visits", "counts are divided"),
        ("--outcome bought --null equal", "bought", "Bayes factor"),
        ("--value paid", "mean paid", "share who pay"),
        ("--value score --covariate before", "mean score", "own slope"),
        ("--value score --metric p90", "p90 score", "rank"),
        ("--outcome 'age>9'", "age>9", "half vague"),
    ],
)
def test_the_metric_is_named_and_its_method_explained(bayes, flags, metric, step):
    said = " ".join(bayes(f"compare --arm arm {flags} --explain", csv(users())).out.split())
    assert f"on {metric}" in said
    assert step in said


def test_quantiles_of_a_mean_are_not_those_of_its_values(bayes):
    notes = bayes("compare A=1,2,4,5 B=3,4,7,9 --quantiles 0.99 --above 5 --json").json["notes"]
    assert any("describe the mean" in note and "--metric p99" in note for note in notes)
