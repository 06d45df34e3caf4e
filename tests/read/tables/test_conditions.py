"""Sets and thresholds in --where and --outcome."""

import pytest
from samples import BETA

from bayescli.read.tables.conditions import parse_condition

LOG = """status,ms,kind,day,a>b
200,120,get,2024-01-30 10:00,x
500,900.5,get,2024-01-31T23:00,x
503,40,put,2024-02-01 00:00,>1
404,310,"get,put",2024-02-02 09:00,y
200,80,,2024-02-03 09:00,y
"""


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("status>=500", 2),
        ("status > 500", 1),
        ("ms<=120", 3),
        ("ms<1e2", 2),
        ("status=404,503", 2),
        ("status==200", 2),
        ("status!=200,404", 2),
        ("kind=get,put", 1),
        ("kind=put,get", 3),
        ("day<=2024-01-31", 2),
        ("day>2024-02-02 08:30", 2),
        ("a>b=>1", 1),
    ],
)
def test_a_condition_picks_the_same_rows_everywhere(bayes, condition, rows):
    assert bayes(f"{BETA} --outcome '{condition}' --missing zero", LOG).out == f"{rows + 1}\t{6 - rows}\n"
    assert bayes(f"{BETA} --outcome 'status>0' --where '{condition}'", LOG).out == f"{rows + 1}\t1\n"


def test_an_event_may_be_a_threshold(bayes):
    text = "t,code\n1,3\n2,0\n3,2\n"
    assert float(bayes("mle exponential --value t --event 'code>=2' --get mle", text).out) == pytest.approx(2 / 6)


def test_missing_cells(bayes):
    text = "x,ok\n1,1\n,1\n3,0\n"
    assert bayes(f"{BETA} --outcome ok --where 'x<5' --get rows_dropped", text).out == "2\t2\t1\n"
    assert bayes(f"{BETA} --outcome ok --where x!=3", text).out == "3\t1\n"
    assert bayes(f"{BETA} --outcome 'x<5'", text).refused("--missing")
    assert bayes(f"{BETA} --outcome x!=3", text).refused("--missing")


def test_a_threshold_needs_numbers_in_the_rows_that_are_left(bayes):
    text = "metric,x,ok\nsize,1,1\ncolour,red,0\nsize,9,0\n"
    assert bayes(f"{BETA} --outcome ok --where 'x<5'", text).refused("line 3", "'red'")
    assert bayes(f"{BETA} --outcome ok --where 'x<5' --where metric=size", text).out == "2\t1\n"
    assert bayes(f"{BETA} --outcome ok --where 'x<red'", text).refused("needs a number")


def test_a_threshold_reads_numbers_as_the_file_writes_them(bayes):
    assert bayes(f"{BETA} --outcome 'x>1.2'", "g;x\na;1,25\nb;1,1\nc;2\n").out == "3\t2\n"


def test_a_label_of_a_list_that_matches_nothing_is_pointed_out(bayes):
    assert "status=504 matches no row" in bayes(f"{BETA} --outcome status=500,504", LOG).err


def test_a_label_that_shows_after_the_list_has_been_used_is_refused(bayes):
    text = "k,g\n" + "1,a\n" * 100_000 + '1,"a,b"\n'
    assert bayes(f"{BETA} --outcome g=a,b", text).refused("line 100002", r"a\,b", "b,a")
    assert bayes(rf"{BETA} --outcome 'g=a\,b'", text).out == "2\t100001\n"


def test_plain_labels():
    def passing(text):
        return parse_condition(text, "g".__eq__).matches(["1", "2.0", "10", "b"])

    assert passing("g=2,b") == [False, True, False, True]
    assert passing("g>=2") == [False, True, True, False]


def test_the_column_of_an_outcome_is_not_taken_for_the_arms(bayes):
    assert bayes("compare --outcome plan=pro", "plan,x\npro,1\nfree,2\npro,3\n").refused("--arm")
    rows = "page,plan\nold,pro\nold,free\nnew,pro\nnew,pro\n"
    assert bayes("compare --outcome PLAN=pro --get name --get mle", rows).out == "old\t0.5\nnew\t1\n"
