"""What scripts rely on: formats, keys, exit statuses, and labels that stay text."""

import csv
import io
import re

import pytest

COIN = "update beta 3/10 --prior 5,5"
LABELS = 'answer,count\n[red]x[/red],1\n\x1b[31my,2\n=1+1,3\n"a,|b",4\né,5\n'


@pytest.mark.parametrize(("form", "separator"), [("csv", ","), ("tsv", "\t")])
def test_delimited_output_is_the_json_rows_at_full_precision(bayes, form, separator):
    (row,) = csv.DictReader(io.StringIO(bayes(f"{COIN} --format {form}").out), delimiter=separator)
    assert row.pop("name") == "theta"
    assert {"name": "theta"} | {key: float(text) for key, text in row.items()} == bayes(f"{COIN} --json").rows["theta"]


def test_get(bayes):
    assert bayes(f"{COIN} --get mean --get theta.alpha --get prior").out == "0.4\t8\tbeta:5,5\n"
    assert bayes("update beta v1.2=3/10 B=1/2 --get v1.2.alpha --get B.theta.beta").out == "4\t2\n"


@pytest.mark.parametrize(("test", "status"), [("mean>=0.4", 0), ("mean>40%", 1), ("men>0", 2), ("mean=0.4", 2)])
def test_require(bayes, test, status):
    assert bayes(f"{COIN} --quiet --require '{test}'")[:2] == (status, "")


def test_a_null_never_passes(bayes):
    assert bayes("update beta 0/0 --require 'mle>=0'").status == 1


@pytest.mark.parametrize(
    ("line", "meant"),
    [("--levle 0.9", "--level"), ("--get men", "mean"), ("--format jsno", "json"), ("--by varaint", "variant")],
)
def test_mistakes_get_a_suggestion(bayes, line, meant):
    assert bayes(f"update beta {line}", "variant,successes,trials\nA,3,10\n").refused(f"did you mean '{meant}'")


def test_labels_stay_text(bayes):
    forms = {
        form: bayes(f"update dirichlet --format {form}", LABELS).out for form in ("table", "csv", "markdown", "json")
    }
    assert not any("\x1b" in out for out in forms.values())
    assert "[red]x[/red]" in forms["table"]
    assert "\n'=1+1," in forms["csv"]
    assert "| a,\\|b |" in forms["markdown"]


def test_a_narrow_terminal_cuts_no_digit(bayes, monkeypatch):
    wide = bayes(COIN).out
    monkeypatch.setenv("COLUMNS", "20")
    assert re.findall(r"\d[\d.]*", bayes(COIN).out) == re.findall(r"\d[\d.]*", wide)


def test_an_ascii_locale_changes_no_label_for_programs(shell):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert shell("bayes update dirichlet é=1 b=2 --get name", **ascii_only).out == "é\nb\n"
    assert shell("bayes update dirichlet é=1 b=2", **ascii_only).out.isascii()


def test_an_argument_that_is_not_text_is_refused(bayes):
    assert bayes("update dirichlet a\udcff=1 b=2 --json").refused("UTF-8")


@pytest.mark.parametrize(
    ("ending", "status"),
    [(">&-", 2), ("--quiet >&-", 0), ("2>&-", 0), ("| true", 0), ("--require 'mean>0.9' 2>&1 | true", 1)],
)
def test_closed_streams(shell, ending, status):
    assert shell(f"set -o pipefail; bayes {COIN} {ending}").status == status


def test_escaped_labels_keep_an_ascii_table_aligned(shell):
    lines = shell("bayes update beta café=3/10 B=5/12", PYTHONIOENCODING="ascii").out.splitlines()
    rows = [line for line in lines if line.startswith(("group", "caf\\xe9", "B "))]
    assert (len(rows), len(set(map(len, rows)))) == (3, 1)
