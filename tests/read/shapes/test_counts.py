"""A column of counts is used, or is said not to be one."""

import math

import pytest

TABLE = "x,y,{}\n1,1,100\n1,0,900\n2,1,300\n2,0,700\n"


@pytest.mark.parametrize("name", ["count", "Freq", "n"])
@pytest.mark.parametrize(
    "command",
    [
        "update beta --outcome y",
        "update beta --by x",
        "update dirichlet --category y",
        "update normal --value y",
        "update gamma --value y",
        "mle --outcome y",
        "compare --arm x",
        "compare --arm x --outcome y",
        "compare --arm x --value y",
        "regress 'y ~ x'",
        "regress 'y ~ x' --family binomial",
        "regress 'y ~ x' --family ordinal",
    ],
)
def test_beside_outcomes_or_levels(bayes, command, name):
    assert bayes(command, TABLE.format(name)).refused(f"--count '{name}'", "--count 1")


def test_the_cures(bayes):
    command, text = "regress 'y ~ x' --family binomial --get x.mle", TABLE.format("n")
    assert float(bayes(f"{command} --count n", text).out) == pytest.approx(math.log(3 / 7 * 9))
    assert float(bayes(f"{command} --count 1", text).out) == pytest.approx(0, abs=1e-9)


def test_beside_the_values_of_summarize(bayes):
    text = "ms,count\n1.5,3\n5.5,1\n"
    assert bayes("summarize", text).refused("--count")
    assert bayes("summarize --value ms", text).refused("--count")
    assert bayes("summarize --count count --get mean", text).out == "2.5\n"
    assert bayes("summarize --value count --get mean", text).out == "2\n"


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("update beta --outcome y", "y,freq\n1,2.4\n0,5\n"),
        ("regress 'y ~ x'", "x,y,count\n1,2,5\n2,4,6\n3,7,2\n"),
        ("regress 'k/n ~ x' --family binomial", "x,k,n,count\n1,1,5,1\n2,0,6,1\n3,1,4,2\n"),
        ("summarize", "x,n\n1.5,3\n2.5,4\n"),
    ],
)
def test_what_is_no_count_of_rows(bayes, command, text):
    assert bayes(command, text).status == 0


def test_counts_of_labels_are_not_compared_as_values(bayes):
    assert bayes("compare --arm g", "g,status,count\nA,paid,10\nA,free,90\nB,paid,20\nB,free,80\n").refused("--count")


@pytest.mark.parametrize("command", ["regress 'y ~ 1' --family poisson", "mle poisson --value y"])
def test_a_table_of_frequencies_is_not_read_as_its_three_values(bayes, command):
    assert bayes(command, "y,Freq\n0,100\n1,50\n2,10\n").refused("--count 'Freq'")
