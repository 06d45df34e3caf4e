"""A file as people save it gives the clean file's answer, or a message that names the cause."""

import gzip
import io

import pyarrow as pa
import pytest
from pyarrow import parquet

BETA = "update beta --get alpha --get beta"
CLEAN = "g,successes,trials\na,3,10\nb,4,1200\n"
SAVED_AS = {
    "clean": CLEAN,
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n") + "\x1a",
    "old Mac": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\ng;successes;trials\na;3;10\nb;4;1.200\n",
    "title": "Report,,\n,,\n" + CLEAN + ",,\n",
    "trailing separator": "g,successes,trials\na,3,10,\nb,4,1200,\n",
    "thousands": 'g,successes,trials\na,3,10\nb,4,"1,200"\n',
    "total": CLEAN + "Total,7,1210\n",
    "total and footnote": CLEAN + "Total,7,1210\nSource: sales,,\n",
    "psql": " g | successes | trials \n---+-----------+--------\n a | 3 | 10\n b | 4 | 1200\n(2 rows)\n\n",
    "psql -A": CLEAN.replace(",", "|") + "(2 rows)\n",
    "mysql": "+---+---+\n| successes | trials |\n+---+---+\n| 3 | 10 |\n| 4 | 1200 |\n+---+---+\n2 rows in set\n",
    "sqlite3 -box": "┌───┬───┐\n│ successes │ trials │\n├───┼───┤\n│ 3 │ 10 │\n│ 4 │ 1200 │\n└───┴───┘\n",
    "duckdb": "┌───┬───┐\n│ successes │ trials │\n│ int64 │ int64 │\n├───┼───┤\n│ 7 │ 1210 │\n└───┴───┘\n",
    "column -t": "g    successes  trials\na z  3          10\nb    4          1200\n",
    "write.table": '"g" "successes" "trials"\n"1" "a z" 3 10\n"2" "b" 4 1200\n',
    "R print": "    g successes trials\n1   a         3     10\n2   b         4   1200\n",
    "pandas": ",successes,trials\n0,3.0,10\n1,4.0,1200\n",
    "savetxt": "# trials successes\n10 3\n1200 4\n",
    "uniq -c": "   1203 no\n      7 yes\n",
    "JSON Lines": '{"successes":3,"trials":10}\n{"trials":1200,"successes":"4","x":[1]}\n',
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_answer(bayes, form):
    assert bayes(BETA, SAVED_AS[form])[:2] == (0, "8\t1204\n")


def test_parquet(bayes):
    file = io.BytesIO()
    parquet.write_table(pa.table({"ok": [True, False, True], "x": [1.234, 2.0, None]}), file)
    assert bayes(f"{BETA} --outcome ok", file.getvalue()).out == "3\t2\n"
    assert float(bayes("update normal --value x --get mu.mle", file.getvalue()).out) == pytest.approx(1.617)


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


@pytest.mark.parametrize(
    ("family", "text", "words"),
    [
        ("normal", "x\n1,500\n2,500\n", ["line 2", "--decimal", "--thousands"]),
        ("normal", "1.5x\n2\n3\n", ["line 1", "'1.5x'", "--header"]),
        ("normal", "inf\n2\n3\n", ["line 1", "'inf'"]),
        ("normal", "x\n$1.50\n$2\n", ["line 2", "'$1.50'"]),
        ("beta", CLEAN + CLEAN, ["line 4", "header again"]),
        ("beta", CLEAN + "c,1\n", ["line 4", "'trials'"]),
        ("beta", CLEAN + '"c,1,2\n', ["line 4", "never closed"]),
        ("beta", 'converted\n1\n""\n1\n', ["line 3", "--missing"]),
        ("beta", CLEAN.encode("utf-16"), ["--encoding"]),
        ("beta", gzip.compress(CLEAN.encode())[:-5], ["cannot read"]),
        ("dirichlet", "Labels,Values\nanswer,count\na,1\nb,2\n", ["line 2", "--skip"]),
        ("beta", "", ["--allow-empty"]),
        ("dirichlet --allow-empty", '"a" b\nc\nc\n', ["line 1", "quote"]),
        ("dirichlet", "Windows 10\nWindows 11\nWindows 10\n", ["--delimiter none", "--delimiter space"]),
    ],
)
def test_refusals_name_the_cause(bayes, family, text, words):
    assert bayes(f"update {family}", text).refused(*words)


@pytest.mark.parametrize(
    "rows", ["Gesamtzahl,7,20\na,3,10\nb,4,10", "a,3,10\nb,4,10\n,7,20", "a,3,9\nSubtotal,3,9\nb,1,2"]
)
def test_a_summary_row_that_is_used_gets_a_warning(bayes, rows):
    assert "used as data" in bayes(BETA, f"g,successes,trials\n{rows}\n").err


@pytest.mark.parametrize(("missing", "out"), [("zero", "3\t2\n"), ("drop", "3\t1\n")])
def test_missing_outcomes(bayes, missing, out):
    assert bayes(f"{BETA} --outcome ok --missing {missing}", "g,ok\na,1\nb,\nc,1\n").out == out


def test_several_files_are_one_table(bayes, tmp_path):
    files = {"a": CLEAN, "b": "Trials;Successes\n10;1\n", "c": "", "d": "ok\n1\n0\n", "e": "ok\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert bayes(f"{BETA} a b c").out == "9\t1213\n"
    assert bayes(f"{BETA} d e").out == "2\t2\n"


def test_a_large_file_keeps_its_total_and_its_line_numbers(bayes):
    text = "g,successes,trials\n" + "a,3,10\n" * 50_000
    assert bayes(BETA, text + "Total,150000,500000\nSource: sales,,\n").out == "150001\t350001\n"
    assert bayes(BETA, text + "b,0x10,20\n" + "a,3,10\n" * 9).refused("line 50002", "'successes'", "'0x10'")


def test_labels_that_differ_only_in_case_are_kept_apart_with_a_warning(bayes):
    result = bayes("update dirichlet --json", "region,count\nnorth,3\nNorth,1\nsouth,2\n")
    assert [row["alpha"] for row in result.json["rows"]] == [4, 2, 3]
    assert "'north' and 'North' in column 'region'" in result.err
