"""Cells become the values and labels that were meant."""

import pytest


@pytest.mark.parametrize(
    ("text", "flags", "mean"),
    [
        ("x\n1,5\n2,5\n", "", 2),
        ("x\n1 000\n2 000\n", "", 1500),
        ("x\n1,500\n2,500\n", "--decimal ,", 2),
        ("x\n1,500\n2,500\n", "--thousands ,", 2000),
        ('Report\n""\nx\n1\n2\n', "", 1.5),
        ("NA\n2\n3\n", "", 2.5),
        ('{"x":1.234,"note":"1,5"}\n{"x":2.766}\n', "--value x", 2),
        ("metric,x\nsize,1\ncolour,red\nsize,2\n", "--where metric=size --value x", 1.5),
    ],
)
def test_values(bayes, text, flags, mean):
    assert float(bayes(f"update normal --sigma 1 --get mle {flags}", text).out) == pytest.approx(mean)


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("maybe\nyes\nno\nno\n", {"maybe": 1, "yes": 1, "no": 2}),
        ("later\nlater\nyes\nno\nno\nno\n", {"later": 2, "yes": 1, "no": 3}),
        ("--\na\nb\na\n", {"--": 1, "a": 2, "b": 1}),
        ("year,count\n2020,5\n2021,7\n", {"2020": 5, "2021": 7}),
        ("      3 007\n      2 NA\n      1 a,b\n", {"007": 3, "NA": 2, "a,b": 1}),
        ("answer\na\nb\na\n(3 rows)\n", {"a": 2, "b": 1}),
        ('answer\n"a\nb"\n"say ""c"""\n', {"a\nb": 1, 'say "c"': 1}),
    ],
)
def test_labels(bayes, text, counts):
    assert {name: row["alpha"] - 1 for name, row in bayes("update dirichlet --json", text).rows.items()} == counts


def test_labels_that_differ_only_in_case_are_kept_apart_with_a_warning(bayes):
    result = bayes("update dirichlet --json", "region,count\nnorth,3\nNorth,1\nsouth,2\n")
    assert [row["alpha"] for row in result.json["rows"]] == [4, 2, 3]
    assert "'north' and 'North' in column 'region'" in result.err


@pytest.mark.parametrize("copies", [1, 20_000])
def test_more_spellings_of_missing(bayes, copies):
    text = "g,x\n" + "a,1.5\na,***\na,-99.00\n?,7\na,NA\na,2.5\n" * copies
    command = "update normal --sigma 1 --by g --get mle --get rows_dropped"
    assert bayes(command, text).refused("line 3", "--na '***'")
    assert bayes(f"{command} --na '***' --na -99 --na '?'", text).out == f"2\t{4 * copies}\n"
    assert bayes(f"{command} --na '***' --na none", text).refused("line 6", "'NA'")


def test_a_column_that_is_mostly_missing_is_still_of_numbers(bayes):
    assert bayes("update normal --sigma 1 --na gone --get mle", "g,x\na,gone\nb,3\nc,gone\nd,gone\n").out == "3\n"


def test_the_level_na_is_missing_as_in_r(bayes):
    text = "a,y\nu,1\nu,3\nv,5\nv,9\nNA,100\nNA,102\n"
    assert bayes("regress 'y ~ a' --json", text).rows["Intercept"]["mle"] == pytest.approx(2)
    assert bayes("regress 'y ~ a' --na none --json", text).rows["Intercept"]["mle"] == pytest.approx(101)
