"""Tables that were printed for people are read right, or refused."""

import duckdb
import pytest
from samples import BETA

OUTCOMES = f"{BETA} --outcome ok --missing zero"
WITH_A_NULL = {
    "psql": " ok \n----\n t\n \n f\n(3 rows)\n\n",
    "psql in German": " ok \n----\n t\n \n f\n(3 Zeilen)\n\n",
    "psql, two columns": " g | ok \n---+----\n a | t\n   | \n b | f\n(3 rows)\n\n",
    "sqlite3 -column": "ok\n--\n1 \n  \n0 \n",
    "sqlite3 -box": "┌────┐\n│ ok │\n├────┤\n│ 1  │\n│    │\n│ 0  │\n└────┘\n",
    "mysql": "+------+\n| ok   |\n+------+\n|    1 |\n| NULL |\n|    0 |\n+------+\n3 rows in set (0.00 sec)\n",
    "DuckDB 1": "┌────────┐\n│ ok │\n│ int32 │\n├────────┤\n│ 1 │\n│  │\n│ 0 │\n├────────┤\n│ 3 rows │\n└────────┘\n",
    "R": "     g ok\n1    a  1\n2 <NA> NA\n3    c  0\n",
}
NOT_WHOLE = {
    "psql, wrapped": "   g   | ok \n-------+----\n two  +| t\n lines | \n a     | f\n",
    "psql, last cell wrapped": " ok |   g   \n----+-------\n t  | two  +\n    | lines\n",
    "psql, cut": " g | ok \n---+----\n a | t\n(2 rows)\n",
    "psql -x": "-[ RECORD 1 ]\ng | a\n",
    "psql -A": "g\na\ntwo\nlines\n(2 rows)\n",
    "sqlite3 -table": "+-------+\n|   g   |\n+-------+\n| a     |\n+-------+\n| two   |\n| lines |\n+-------+\n",
    "sqlite3 -column": "g    \n-----\na    \n\ntwo  \nlines\n",
    "sqlite3 -markdown": "|   g   | ok |\n|-------|----|\n| two   | 0  |\n| lines |    |\n",
    "sqlite3 -markdown, one column": "|   g   |\n|-------|\n| two   |\n| lines |\n",
    "sqlite3 -column, dashes": "g  \n---\nabc\n---\nabc\n",
    "sqlite3 -column, two dashes": "g \n--\nab\n--\nab\n",
    "a bar in a cell": "+-----+---+\n|  g  | k |\n+-----+---+\n| a   | 1 |\n| b   | 1 |\n| x|y |   |\n+-----+---+\n",
    "R, cut": "  g k\n1 a 1\n2 b 2\n [ reached 'max' / getOption(\"max.print\") -- omitted 1 rows ]\n",
    "R, two words": "           g k\n    New York 1\n Los Angeles 2\n",
    "tibble": "# A tibble: 150 × 1\n  g\n  <chr>\n1 a\n",
    "pandas": "    g  k\n0   a  1\n..  .. ..\n99  b  2\n\n[100 rows x 2 columns]\n",
}


@pytest.mark.parametrize("tool", WITH_A_NULL)
def test_a_row_of_nulls_is_a_row(bayes, tool):
    assert bayes(OUTCOMES, WITH_A_NULL[tool]).out == "2\t3\n"


@pytest.mark.parametrize("text", ["g\n-\na\nb\n", "g  k\n-  -\na  1\nb  2\n", "| g |\n| --- |\n| a |\n| b |\n"])
def test_a_rule_is_no_label(bayes, text):
    assert bayes("update dirichlet --category g --count 1 --get name", text).out == "a\nb\n"


def test_a_label_of_dashes_is_no_rule(bayes):
    text = "+----+\n| g  |\n+----+\n| a  |\n| -- |\n+----+\n"
    assert bayes("update dirichlet --get name", text).out == "a\n--\n"


def test_psql_without_its_header(bayes):
    assert bayes(f"{BETA} --missing zero", " t\n \n f\n\n").out == "2\t3\n"


@pytest.mark.parametrize("tool", NOT_WHOLE)
def test_lines_that_are_not_the_rows_are_refused(bayes, tool):
    assert bayes("update dirichlet --category g --count 1", NOT_WHOLE[tool]).refused("CSV")


def printed(query):
    return str(duckdb.sql(query))


@pytest.mark.parametrize("more", ["", ", 'a b' AS g, NULL AS z"])
@pytest.mark.parametrize("rows", [3, 12])
def test_duckdb(bayes, more, rows):
    text = printed(f"SELECT range % 3 = 0 AS ok {more} FROM range({rows})")
    assert bayes(OUTCOMES, text).out == f"{rows // 3 + 1}\t{rows - rows // 3 + 1}\n"


@pytest.mark.parametrize(
    "query", ["'a' AS g FROM range(1000)", "repeat('x', 300) AS g, 1 AS k", "repeat('x', 300) AS g"]
)
def test_duckdb_that_leaves_something_out_is_refused(bayes, query):
    assert bayes("update dirichlet --category g --count 1", printed(f"SELECT {query}")).refused("CSV")
