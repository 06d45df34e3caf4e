"""Files that were joined with `cat`."""

import pytest
from samples import BETA, CLEAN

SURVEY = 'Id,Q1\nResponse id,How was it?\n"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}"\nR_1,good\nR_2,bad\n'


@pytest.mark.parametrize("second", [CLEAN, "\ufeff" + CLEAN, CLEAN.upper(), CLEAN.replace("\n", "\r\n")])
def test_a_repeated_header_is_left_out(bayes, second):
    assert bayes(f"{BETA} --get rows_dropped", CLEAN + second).out == "15\t2407\t1\n"


@pytest.mark.parametrize("flags", ["--outcome ok --by g", "--outcome g=a"])
def test_many_large_files(bayes, flags):
    text = ("g,ok\n" + "a,1\n" * 30_000) * 12
    assert bayes(f"{BETA} {flags} --get rows_dropped", text).out == "360001\t1\t11\n"


@pytest.mark.parametrize(
    ("text", "flags", "counts"),
    [
        ("answer\na\nb\n" * 2, "", {"a": 2, "b": 2}),
        ("city,kind\na,x\nb,x\n" * 2, "--category city", {"a": 2, "b": 2}),
        ("class\nclass\ndef\n", "", {"class": 2, "def": 1}),
        (SURVEY * 2, "--category Q1", {"good": 2, "bad": 2}),
        ("Respondent ID,Q1\n,Response\n11,good\n12,bad\n", "--category Q1", {"good": 1, "bad": 1}),
    ],
)
def test_no_header_becomes_a_category(bayes, text, flags, counts):
    rows = bayes(f"update dirichlet {flags} --json", text).rows
    assert {name: row["alpha"] - 1 for name, row in rows.items()} == counts


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("y\ny\nn\ny\n", "--outcome y"),
        ("won\nwon\nlost\nwon\n", "--outcome won=won"),
        ("won\nwon\nlost\nwon\n", "--outcome won --success won"),
        ("a\nb\na\n", "--success a"),
    ],
)
def test_a_value_that_is_also_the_name_stays(bayes, text, flags):
    assert bayes(f"{BETA} {flags}", text).out == "3\t2\n"


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("a,b\nx,y\nb,a\ny,x\n", "--category a"),
        ("March,\na,b\nx,y\nApril,\na,b\nx,y\n", "--category a"),
        ("won\nwon\nwon\nlost\n", "--category won"),
    ],
)
def test_what_cannot_be_joined_is_refused(bayes, text, flags):
    assert bayes(f"update dirichlet {flags}", text).refused("one by one")


def test_a_header_is_found_in_a_large_file_whose_labels_include_a_columns_name(bayes):
    part = "field,kind\n" + "kind,text\nsize,number\n" * 20_000
    assert bayes("update dirichlet --category field --get alpha", part * 4).out == "80001\n80001\n"
