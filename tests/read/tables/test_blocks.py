"""Ranges of lines, and runs of empty ones."""

import pytest
from samples import BETA

MEAN = "update normal --sigma 1 --value x --get mle"


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("lines", "mean"), [("3-5", 4), ("-4", 3), ("70001-", 85_000.5), ("60000-90000", 75_000)])
def test_lines_are_those_of_the_file(bayes, end, lines, mean):
    text = end.join(["x", *map(str, range(2, 100_001))])
    assert float(bayes(f"{MEAN} --lines {lines}", text).out) == pytest.approx(mean)


def test_lines_of_json(bayes):
    assert bayes(f"{MEAN} --lines 2-3", "".join(f'{{"x": {x}}}\n' for x in range(1, 9))).out == "2.5\n"


@pytest.mark.parametrize("lines", ["3", "0-4", "5-2", "-", "a-b"])
def test_a_range_needs_two_ends_in_order(bayes, lines):
    assert bayes(f"{MEAN} --lines {lines}", "x\n1\n").refused("--lines")


@pytest.mark.parametrize("empty", ["\n", "\r\n", ",,\n"])
@pytest.mark.parametrize("count", [2000, 600_000])
def test_runs_of_empty_rows_keep_the_line_numbers(bayes, empty, count):
    text = (empty * count).join(["", "g,successes,trials\n", "a,3,10\n", "b,4,1200\n", ""])
    assert bayes(BETA, text).out == "8\t1204\n"
    assert bayes(BETA, text + "c,x,1\n").refused(f"line {4 * count + 4},")


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(("nulls", "repeats"), [(2, 1), (2, 60_000), (2_500_000, 1)])
def test_an_empty_line_in_a_lone_column_is_a_missing_value(bayes, end, nulls, repeats):
    text = "ok" + end + ("1" + end * (1 + nulls) + "0" + end) * repeats
    outcome = bayes(BETA, text)
    assert (outcome.out, "left out" in outcome.err) == (f"{1 + repeats}\t{1 + repeats}\n", True)
    assert bayes(BETA, text + "NA" + end).refused("--missing")
    assert bayes(f"{BETA} --missing zero", text).out == f"{1 + repeats}\t{1 + repeats * (1 + nulls)}\n"
    assert bayes("update beta --missing drop --get rows_dropped", text + end).out == f"{repeats * nulls}\n"


@pytest.mark.parametrize("text", ["\nok\n1\n0\n\n\n", "1\n0\n \n", "ok\r\r\n1\r\r\n0\r\r\n"])
def test_empty_lines_around_a_lone_column_are_no_values(bayes, text):
    assert bayes(f"{BETA} --get rows_dropped", text).out == "2\t2\t0\n"
