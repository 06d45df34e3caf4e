"""Files become one table, or a message names the cause."""

import random

import pytest
from samples import BETA, CLEAN


@pytest.mark.parametrize(
    ("family", "text", "words"),
    [
        ("normal", "x\n1,500\n2,500\n", ["line 2", "--decimal", "--thousands"]),
        ("normal", "1.5x\n2\n3\n", ["line 1", "'1.5x'", "--header"]),
        ("normal", "inf\n2\n3\n", ["line 1", "'inf'"]),
        ("normal", "x\n$1.50\n$2\n", ["line 2", "'$1.50'"]),
        ("beta", CLEAN + "c,1\n", ["line 4", "'trials'"]),
        ("beta", CLEAN + '"c,1,2\n', ["line 4", "never closed"]),
        ("beta", 'converted\n1\n""\n1\n', ["line 3", "--missing"]),
        ("dirichlet", "Labels,Values\nanswer,count\na,1\nb,2\n", ["line 2", "--skip"]),
        ("beta", "", ["--allow-empty"]),
        ("dirichlet --allow-empty", '"a" b\nc\nc\n', ["line 1", "quote"]),
        ("dirichlet", "Windows 10\nWindows 11\nWindows 10\n", ["--delimiter none", "--delimiter space"]),
    ],
)
def test_refusals_name_the_cause(bayes, family, text, words):
    assert bayes(f"update {family}", text).refused(*words)


@pytest.mark.parametrize(("missing", "out"), [("zero", "3\t2\n"), ("drop", "3\t1\n")])
def test_missing_outcomes(bayes, missing, out):
    assert bayes(f"{BETA} --outcome ok --missing {missing}", "g,ok\na,1\nb,\nc,1\n").out == out


def test_several_files_are_one_table(bayes, tmp_path):
    files = {"a": CLEAN, "b": "Trials;Successes\n10;1\n", "c": "", "d": "ok\n1\n0\n", "e": "ok\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert bayes(f"{BETA} a b c").out == "9\t1213\n"
    assert bayes(f"{BETA} d e").out == "2\t2\n"


@pytest.mark.parametrize(
    "command", ["update beta", "update dirichlet", "update gamma", "update normal", "summarize", "mle"]
)
def test_any_text_is_a_table_or_is_refused(bayes, command):
    rng = random.Random(command)
    pieces = [
        *'\n\n\n\n,,,;|\t  "\r#0011257.',
        "a",
        "g",
        "n",
        "yes",
        "NA",
        "---",
        "Total",
        "count",
        "3/10",
        "sep=",
        "│",
    ]
    flags = ["", "", "", "--header", "--no-header", "--by g", "--by c1", "--delimiter space", "--count c2", "--skip 1"]
    flags += ["--lines 3-", "--lines -2", "--na a", "--na none", "--totals drop", "--where 'c1>1'"]
    for _ in range(120):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 25)))
        outcome = bayes(line := f"{command} {rng.choice(flags)} --json", text)
        assert outcome.status in (0, 2), (line, text, outcome.err)
