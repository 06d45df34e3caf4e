"""Regressions that the first release saved, from generated data. Never rewrite these files.

first_release/answers.jsonl has what that release predicted for new.csv, and what it gave when continued with later.csv.
"""

import gzip
import json

import pytest
from conftest import ROOT

FOLDER = ROOT / "tests/saved/first_release"
ANSWERS = {line["result"]: line for line in map(json.loads, (FOLDER / "answers.jsonl").read_text().splitlines())}
CONTINUED = [name for name, answers in ANSWERS.items() if "continued" in answers]
MISREAD = sorted((ROOT / "tests/saved/misread").glob("*.json"))
READ_OTHERWISE = {
    "bracketed_intercept",
    "by",
    "dot_and_group",
    "dot_and_offset",
    "dropped_margin",
    "logical_group_slope",
    "logical_slopes",
    "one_level_so_far",
}
WARNING = "otherwise than R does"


def path_of(name):
    return next(FOLDER.glob(f"{name}.json*"))


def document(path):
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


def flags(name):
    return "--by b" if name == "by" else ""


def assert_same_rows(found, wanted, share=1e-3):
    """To within this share of each interval's width."""
    assert [(row.get("group"), row["name"]) for row in found] == [(row.get("group"), row["name"]) for row in wanted]
    for mine, theirs in zip(found, wanted):
        for column in ("median", "lower", "upper"):
            assert mine[column] == pytest.approx(theirs[column], abs=share * (theirs["upper"] - theirs["lower"]))


@pytest.mark.parametrize("path", [*map(path_of, ANSWERS), *MISREAD], ids=lambda path: path.stem)
def test_it_gives_what_it_showed_and_so_does_its_copy(bayes, path):
    shown, again = document(path), bayes(f"summarize {path} --json")
    for outcome in (again, bayes("summarize --json", again.out)):
        assert_same_rows(outcome.json["rows"], shown["rows"])
        assert outcome.facts.get("prior") == shown["facts"].get("prior")
        assert outcome.facts.get("log_evidence") == pytest.approx(shown["facts"].get("log_evidence"), abs=1e-3)
        assert (WARNING in outcome.err) == (path.stem in READ_OTHERWISE or path in MISREAD)


@pytest.mark.parametrize("name", ANSWERS)
def test_it_predicts_as_it_did(bayes, name):
    outcome = bayes(f"predict {path_of(name)} {FOLDER}/new.csv --mean-only --json {flags(name)}")
    assert_same_rows(outcome.json["rows"], ANSWERS[name]["predicted"])
    assert (WARNING in outcome.err) == (name in READ_OTHERWISE)


@pytest.mark.parametrize("name", CONTINUED)
def test_it_continues_as_it_did_with_new_levels(bayes, name):
    outcome = bayes(f"regress --prior {path_of(name)} {FOLDER}/later.csv --json {flags(name)}")
    assert_same_rows(outcome.json["rows"], ANSWERS[name]["continued"])
    assert_same_rows(bayes("summarize --json", outcome.out).json["rows"], ANSWERS[name]["continued"])


@pytest.mark.parametrize("name", ["bracketed_intercept", "dot_and_offset", "one_level_so_far"])
def test_a_job_that_names_its_formula_keeps_its_model(bayes, tmp_path, name):
    (tmp_path / "state.json").write_bytes(path_of(name).read_bytes())
    formula = document(path_of(name))["state"]["formula"].replace(" + ", "+")
    header, *lines = (FOLDER / "later.csv").read_text().splitlines(keepends=True)
    for batch in (lines[:2], lines[2:]):
        outcome = bayes(f"regress '{formula}' --state state.json --json", "".join([header, *batch]))
        assert WARNING in outcome.err
    assert_same_rows(outcome.json["rows"], ANSWERS[name]["continued"])
    assert bayes(f"regress 'y ~ x' --state state.json {FOLDER}/later.csv").refused("continues only its own")


def test_it_is_not_merged_with_a_fit_of_the_same_text_as_read_now(bayes, tmp_path):
    (tmp_path / "now.json").write_text(bayes(f"regress 'y ~ a + w:I(x > 0)' {FOLDER}/later.csv --json").out)
    assert bayes(f"regress --prior {path_of('logical_slopes')} --prior now.json").refused()


@pytest.mark.parametrize("rows", [slice(0), slice(1, 3)])
def test_without_its_rows_it_is_refused(bayes, rows):
    shown = document(path_of("logical_slopes"))
    assert bayes("summarize", json.dumps(shown | {"rows": shown["rows"][rows]})).refused("damaged")
