"""A file as people save it gives the clean file's answer."""

import pytest
from samples import BETA, CLEAN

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
    "uniq -c on macOS": "1203 no\n   7 yes\n",
    "long comment": "# Use with care, please\n#----\n" * 40 + "#\n# trials successes\n#\n 10 3\n 1200 4\n",
    "commented header": "# Use with care, please\n# trials,successes\n10,3\n1200,4\n",
    "comment above the header": "# a, b, c\n" + CLEAN,
    "JSON Lines": '{"successes":3,"trials":10}\n{"trials":1200,"successes":"4","x":[1]}\n',
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_clean_answer(bayes, form):
    assert bayes(BETA, SAVED_AS[form])[:2] == (0, "8\t1204\n")


def test_uniq_on_macos_pads_no_count_of_four_digits(bayes):
    assert bayes(BETA, "9000 no\n1000 yes\n").out == "1001\t9001\n"
    assert bayes(BETA, "9000 0\n1000 1\n").refused("--count c1", "--delimiter space")
    assert bayes(f"{BETA} --count c1", "9000 0\n1000 1\n").out == "1001\t9001\n"
    assert bayes(f"{BETA} --delimiter space", "9000 0\n1000 1\n").out == "10001\t2\n"
    assert bayes("update gamma --value c2 --get mle", "2019 3\n2020 5\n").out == "4\n"
