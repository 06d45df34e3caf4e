"""An error at either end of the data names a --lines that cures it."""

import re

import pytest
from samples import BETA

from bayescli.read.tables.source import HEAD_BYTES

HEADER, ROWS = "g,successes,trials\n", "a,3,10\nb,4,1200\n"
AROUND = {
    "units": HEADER + ",people,people\n" + ROWS,
    "two rows of notes": HEADER + "name,those who bought,all\nnote\n" + ROWS,
    "footer": HEADER + ROWS + "---\nDataset: invented\n",
    "wide footer": HEADER + ROWS + "\nNote,rounded,\n",
    "second table": HEADER + ROWS + "\ncity,size\n" + "Oslo,7\n",
    "both": HEADER + ",people,people\n" + ROWS + "The end\n",
    "far down": HEADER + ROWS + "c,0,0\n" * 60_000 + "The end\n",
}


@pytest.mark.parametrize("what", AROUND)
def test_the_lines_that_are_named_cure_the_error(bayes, what):
    result = bayes(BETA, AROUND[what])
    for _ in range(2 if what == "both" else 1):
        assert result.refused("--lines")
        result = bayes(f"{BETA} {re.search('--lines [-0-9]+', result.err)[0]}", AROUND[what])
    assert result.out == "8\t1204\n"


def test_descriptions_under_the_header_are_not_counted_as_answers(bayes):
    text = "seconds,Q1\nTime taken,How was it?\n31,good\n45,bad\n"
    command = "update dirichlet --category Q1 --count 1 --get name"
    assert bayes(command, text).refused("line 2", "--lines 3-", "--lines 2-")
    assert bayes(f"{command} --lines 3-", text).out == "good\nbad\n"
    assert bayes(f"{command} --lines 2-", text).out == "How was it?\ngood\nbad\n"


def test_a_second_table_is_not_counted_as_labels(bayes):
    text, command = "city,size\nOslo,2\nBonn,4\n\ncolour,area\nred,20\n", "update dirichlet --category city --count 1"
    assert bayes(command, text).refused("line 5", "--lines -4")
    assert bayes(f"{command} --lines -4 --get name", text).out == "Oslo\nBonn\n"


def test_a_first_table_is_not_passed_over_as_a_title(bayes):
    text = "a,b\n1,2\n3,4\n\nx,y,z\n" + "1,2,3\n3,4,5\n" * 2
    assert bayes("summarize", text).refused("--lines -3", "--skip 3")
    assert bayes("summarize --lines -3 --get mean", text).out == "2\n3\n"
    assert bayes("summarize --skip 3 --get mean", text).out == "2\n3\n4\n"


@pytest.mark.parametrize("gap", ["\n", ",\n", "\r\n\r\n"])
@pytest.mark.parametrize("rows", [300, HEAD_BYTES // 7 - 2, HEAD_BYTES // 7 - 1, 100_000])
def test_a_second_table_is_found_however_far_down(bayes, gap, rows):
    text = "city,size\n" + "Oslo,2\n" * rows + gap + "colour,n\n" + "red,20\n" * 500
    command, line = "update dirichlet --category city --count 1", rows + 2 + gap.count("\n")
    assert bayes(command, text).refused(f"line {line},", f"--lines -{line - 1}")


def test_a_note_below_labels_is_not_one_of_them(bayes):
    text, command = "city,kind\nOslo,port\nBonn,inland\n,\nSource: an atlas,\n", "update dirichlet --category city"
    assert bayes(command, text).refused("line 5", "--lines -4")
    assert bayes(f"{command} --lines -4 --get name", text).out == "Oslo\nBonn\n"


def test_empty_rows_and_paragraphs_are_no_second_table(bayes):
    rows = 'Oslo,2,"one\n\nand, so, on\nmore"\n\nBonn,4,\nNew York,,\n'
    command = "update dirichlet --category city --count 1 --get alpha"
    assert bayes(command, "city,size,note\n" + rows * 10_000).out == "10001\n" * 3
