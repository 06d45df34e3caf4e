"""Rows that sum up the others."""

import io
import json

import pyarrow as pa
import pytest
from pyarrow import parquet
from samples import BETA

HEADER = "g,day,successes,trials\n"
A, B = "A,mon,10,100\nA,tue,20,100\n", "B,mon,5,50\nB,tue,7,60\n"
REPORTS = {
    "at the end": (A + B + "Total,,42,310\n", 1),
    "at the top": ("Grand total,,42,310\n" + A + B, 1),
    "below each group": (A + "Subtotal,,30,200\n" + B + "Sub-total,,12,110\nTOTAL,,42,310\n", 3),
    "above each group": ("Total,,42,310\nA,Total,30,200\n" + A + "B,Total,12,110\n" + B, 3),
    "as Excel names them": (A + "A Total,,30,200\n" + B + "B Total,,12,110\nGrand Total,,42,310\n", 3),
    "for one group only": (A + B + "B Total,,12,110\n", 1),
    "as a cube": (
        A + B + "A,Total,30,200\nB,Total,12,110\nTotal,mon,15,150\nTotal,tue,27,160\nTotal,Total,42,310\n",
        5,
    ),
    "as R's margins": (A + B + "Sum,mon,15,150\nSum,tue,27,160\n", 2),
    "as all": ("All users,,42,310\n" + A + B, 1),
    "as ROLLUP": (A + "A,,30,200\n" + B + "B,,12,110\n,,42,310\n", 3),
    "as ROLLUP within groups": ("B,NULL,12,110\n" + A + B + "A,NULL,30,200\n", 2),
    "as CUBE": (A + ",mon,15,150\n,,42,310\n,tue,27,160\n" + B + "A,,30,200\nB,,12,110\n", 5),
    "without a label": (A + B + ",,42,310\n", 1),
    "with a footnote": (A + B + "Gesamt,,42,310\nSource: sales,,,\n", 2),
}


@pytest.mark.parametrize("where", REPORTS)
def test_totals_that_add_up_are_left_out(bayes, where):
    rows, dropped = REPORTS[where]
    result = bayes(f"{BETA} --get rows_dropped", HEADER + rows)
    assert result.out == f"43\t269\t{dropped}\n"
    assert "totals row" in result.err


@pytest.mark.parametrize("rows", [A + "Total,,31,200\n" + B, "Total,,31,200\n" + A + B])
def test_a_total_that_is_no_sum_needs_a_word(bayes, rows):
    assert bayes(BETA, HEADER + rows).refused("'Total'", "--totals drop", "--totals keep")
    assert bayes(f"{BETA} --totals drop", HEADER + rows).out == "43\t269\n"
    assert bayes(f"{BETA} --totals keep", HEADER + rows).out == "74\t438\n"


def test_a_total_covers_the_rows_that_a_filter_leaves_out(bayes):
    text = HEADER + A + B + "Total,,42,310\n"
    assert bayes(f"{BETA} --where g!=B", text).out == "31\t171\n"
    assert bayes(f"{BETA} --where 'trials>=100'", text).out == "31\t171\n"
    assert bayes(f"{BETA} --where g=Total", text).out == "43\t269\n"
    assert bayes(f"{BETA} --where g=A", text.replace("42", "41")).out == "31\t171\n"


def test_a_total_in_a_column_of_numbers(bayes):
    text = "year,x\n2020,1.5\n2021,2.25\n2022,3\nTotal,6.8\n"
    assert bayes("update normal --value x --where 'year>2020' --get mu.mle", text).out == "2.625\n"


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("answer,count\nnone,5\nall,3\nsome,7\n", {"none": 5, "all": 3, "some": 7}),
        ("answer,count\nnone,5\nall,3\nTotal,8\n", {"none": 5, "all": 3}),
        ("film,count\nTotal Recall,5\nHeat,3\n", {"Total Recall": 5, "Heat": 3}),
        ("id,kind\n1,total\n2,partial\n3,total\n", {"total": 2, "partial": 1}),
    ],
)
def test_words_that_only_sound_like_totals(bayes, text, counts):
    assert {name: row["alpha"] - 1 for name, row in bayes("update dirichlet --json", text).rows.items()} == counts


def test_outcomes_are_not_left_out_for_adding_up_by_chance(bayes):
    text = "surgery,ok\n" + "partial,0\ntotal,0\n" * 5
    assert bayes(f"{BETA} --outcome ok", text).refused("--totals keep")
    assert bayes(f"{BETA} --outcome ok", text.replace("0", "no")).out == "1\t11\n"


def test_an_unused_sum_shows_a_total_among_labels(bayes):
    text = "status,amount\npaid,5\nfree,0\npaid,4\nTotal,9\n"
    assert bayes(f"{BETA} --outcome status=paid", text).out == "3\t2\n"


def test_a_total_in_json_lines(bayes):
    rows = [("a", 3, 10), ("b", 4, 10), ("Total", 7, 20)]
    text = "".join(f'{{"g": "{g}", "successes": {k}, "trials": {n}}}\n' for g, k, n in rows)
    assert bayes(BETA, text).out == "8\t14\n"


@pytest.mark.parametrize("rows", ["Gesamtzahl,7,20\na,3,10\nb,4,10", "a,3,9\nMean,3,9\nb,1,2"])
def test_another_summary_row_gets_a_warning(bayes, rows):
    assert "used as data" in bayes(BETA, f"g,successes,trials\n{rows}\n").err


def test_a_large_file_keeps_its_totals_and_its_line_numbers(bayes):
    header, rows = "g,successes,trials\n", "a,3,10\n" * 100_000
    part = rows + "SUBTOTAL,300000,1000000\n"
    assert bayes(BETA, header + "Total,900000,3000000\n" + part * 3 + "Source: sales,,\n").out == "900001\t2100001\n"
    assert bayes(BETA, header + rows + "All,300000,1000000\n").out == "300001\t700001\n"
    assert bayes(BETA, header + "All,300000,1000000\n" + rows).refused("line 2", "--lines")
    assert bayes(BETA, header + part + "b,1,2\n" + part).refused("line 200004", "--totals")
    assert bayes(BETA, header + part + "b,0x10,20\n" + rows).refused("line 100003", "'successes'", "'0x10'")


def test_asking_for_the_totals_of_one_column_keeps_no_others(bayes):
    rows = ["M,young,5", "M,old,7", "M,Total,12", "Total,young,6", "Total,old,9", "Total,Total,15"]
    command = "update dirichlet --category age --count n --where sex=Total --get alpha"
    assert bayes(command, "\n".join(["sex,age,n", *rows])).out == "7\n10\n"


def in_format(form, names, rows):
    if form == "csv":
        return "".join(",".join(map(str, row)) + "\n" for row in [names, *rows])
    if form == "jsonl":
        return "".join(json.dumps(dict(zip(names, row))) + "\n" for row in rows)
    file = io.BytesIO()
    parquet.write_table(pa.table(dict(zip(names, map(list, zip(*rows))))), file)
    return file.getvalue()


NAMES, MANY = ["g", "user", "successes", "trials"], [("a", f"u{n}", 3, 10) for n in range(30_000)]


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
@pytest.mark.parametrize("labels", [("Gesamt", ""), ("a", "ALL"), ("", "Sum"), ("a", "Total")])
def test_a_total_amid_a_large_file_in_a_column_that_is_not_used(bayes, form, labels):
    assert bayes(BETA, in_format(form, NAMES, [*MANY, (*labels, 90_000, 300_000), *MANY])).out == "180001\t420001\n"


def test_a_key_named_total_is_no_label(bayes):
    assert bayes(BETA, '{"successes": 3, "total": 10}\n' * 20_000).out == "60001\t140001\n"


def test_headings_that_sum_up_more_than_a_block_are_not_counted(bayes):
    text = in_format("csv", NAMES, [("a", "All", 90_000, 300_000), *MANY] * 2)
    assert bayes(BETA, text).refused("line 2", "--where")
    assert bayes(f"{BETA} --where user!=All", text).out == "180001\t420001\n"


def test_margins_below_a_large_file_are_not_counted(bayes):
    others = [("b", "u", 1, 2)] * 1000
    text = in_format("csv", NAMES, [*MANY, *others, ("a", "Sum", 90_000, 300_000), ("b", "Sum", 1000, 2000)])
    assert bayes(f"{BETA} --totals drop", text).out == "91001\t211001\n"
    assert bayes(BETA, text).refused("--totals drop")


def test_totals_among_the_labels_of_a_large_file(bayes):
    command, rows = f"{BETA} --outcome status=paid", "paid,5\nfree,0\n" * 30
    assert bayes(command, "status,amount\n" + (rows + "Total,150\n") * 1000).out == "30001\t30001\n"
    assert bayes(command, "status,amount\nTotal,150000\n" + rows * 1000).refused("line 2", "sum of the rows")
    text = "status,amount\n" + rows * 1000 + "Total,150000\n"
    assert bayes(command, text).refused("line 60002", "--totals drop")
    assert bayes(f"{command} --totals drop", text).out == "30001\t30001\n"
    assert bayes(command, "status,amount\n" + "paid,5\ntotal,7\n" * 30_000).out == "30001\t30001\n"


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_subtotals_among_labels_in_every_format(bayes, form):
    rows = [("paid", 5), ("free", 2), ("Subtotal", 7), ("paid", 4), ("paid", 9), ("Subtotal", 13)]
    assert bayes(f"{BETA} --outcome status=paid", in_format(form, ["status", "amount"], rows)).out == "4\t2\n"


def test_a_total_is_found_among_answers_that_hold_its_word(bayes):
    text = "answer,count\nAll of the above,5\nNot at all,3\nNone,4\nAll,12\n"
    assert bayes("update dirichlet --get alpha", text).out == "6\n4\n5\n"


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
def test_a_rollup_in_every_format(bayes, form):
    rows = [(2020, "mon", 1, 10, 7), (2020, "tue", 2, 10, 8), (2021, "mon", 4, 10, 9)]
    rows += [(2020, None, 3, 20, 15), (2021, None, 4, 10, 9), (None, None, 7, 30, 24)]
    data = in_format(form, ["year", "day", "successes", "trials", "cost"], rows)
    data = data.replace("None", "") if form == "csv" else data
    assert bayes(BETA, data).out == "8\t24\n"
    assert bayes(f"{BETA} --by year", data).out == "4\t18\n5\t7\n"
    assert bayes(f"{BETA} --by year --where day=", data).out == "4\t18\n5\t7\n"


def test_rows_without_a_note_are_data_though_their_sums_match(bayes):
    assert bayes(BETA, "note,successes,trials\nlate,3,10\nlost,4,10\n,5,10\n,2,10\n").out == "15\t27\n"


UNMATCHED = {"large": "a,mon,3,10\n" * 30_000, "a true NULL": "a,,3,10\na,mon,89997,299990\n" + "a,tue,0,0\n" * 3}


@pytest.mark.parametrize("why", UNMATCHED)
def test_a_rollup_that_cannot_be_matched_is_refused(bayes, why):
    text = HEADER + UNMATCHED[why] + "a,,90000,300000\nb,mon,0,0\nb,,0,0\n,,90000,300000\n"
    assert bayes(BETA, text).refused("ROLLUP", "--where 'g!=' --where 'day!='")
    assert bayes(f"{BETA} --by g", text).refused("ROLLUP")
    assert bayes(f"{BETA} --by g --by day", text).status == 0


def test_a_last_row_of_all_among_the_labels_of_a_large_file(bayes):
    command, text = f"{BETA} --outcome status=paid", "status,amount\n" + "paid,5\nfree,0\n" * 30_000 + "All,150000\n"
    assert bayes(command, text).refused("line 60002", "--totals drop")
    assert bayes(f"{command} --totals drop", text).out == "30001\t30001\n"


def test_equal_rows_among_scattered_gaps_are_data(bayes):
    text = "a,b,x\nu,v,100\nu,w,200\nu,,300\n,v,400\n"
    assert bayes("update normal --value x --get mu.mle", text).out == "250\n"
    assert bayes("update normal --value x --get mu.mle", "a,x\nu,100\n,100\n" + ",130\n").out == "110\n"
