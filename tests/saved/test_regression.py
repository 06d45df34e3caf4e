"""A saved regression gives its figures again, and a damaged one is refused."""

import json

import pytest
from conftest import ROOT

FOLDER = ROOT / "tests/saved/first_release"
DATA, NEW = FOLDER / "first.csv", FOLDER / "new.csv"
ORDINAL = "'g ~ x' --family ordinal --levels g0,g1,g2,g3,g4 --ess 100"
WEIGHTED = "'log(y) ~ x + I(x * w)' --sigma 'std err' --prior auto"


@pytest.mark.parametrize(
    "model",
    [
        "'log(y) ~ year * x' --prior ridge --exp",
        "'y ~ year + (year|g)' --sigma 'std err'",
        "'y ~ x * year' --family student",
        "'I(k > 3) ~ x * year' --family binomial --exp",
        "'k ~ x + offset(w) + (1|h)' --family poisson",
        "'k ~ x' --family negative-binomial",
        "'y ~ x' --family gamma",
        "'y ~ x' --family weibull",
        ORDINAL,
    ],
)
def test_every_family_comes_back_whole(bayes, tmp_path, model):
    fitted = bayes(f"regress {model} {DATA} --json {'' if '--ess' in model else '--ess 100'}")
    again = bayes("summarize --json", fitted.out)
    assert again.facts == {name: fitted.facts[name] for name in again.facts}
    assert {"prior", "log_evidence", "method"} <= again.facts.keys()
    assert again.json["notes"] == fitted.json["notes"]
    assert again.json["rows"] == [pytest.approx(row) for row in fitted.json["rows"]]
    predictions = []
    for outcome in (fitted, again):
        (tmp_path / "fit.json").write_text(outcome.out)
        predictions.append(bayes(f"predict fit.json {NEW} --ess 100 --json").json["rows"])
    assert predictions[0] == predictions[1]


def damaged(value):
    """Values of other types and sizes. Null is left out, since it stands for what the first release did not save."""
    yield from ("text", {"a": 1}, [["text"]], [[]])
    if isinstance(value, list):
        yield from (0, 2.5, True, [*value, None])
    else:
        yield [value]


@pytest.mark.parametrize(
    ("model", "part", "fields"),
    [
        (WEIGHTED, "sums", ["tables_are_shifted", "unweighted", "atom_totals", "jacobian", "factor", "shift", "count"]),
        ("'y ~ x + (1|g) + (1|h)' --ess 100", "sums", ["levels", "pairs"]),
        (WEIGHTED, "sums", ["noise_sizes"]),
        (ORDINAL, "sampled", ["summary", "ess", "notes", "warnings", "rows", "converged"]),
    ],
)
def test_a_damaged_field_is_refused(bayes, model, part, fields):
    saved = bayes(f"regress {model} {DATA} --json").json
    whole = saved["state"][part][""]
    for field in fields:
        for value in damaged(whole[field]):
            saved["state"][part][""] = whole | {field: value}
            assert bayes("summarize", json.dumps(saved)).refused("damaged")


@pytest.mark.parametrize(
    "change",
    [{"levels": ["a", "b"]}, {"counts": [1, 2, 3, 4, -5]}, {"values": [5, 4, 3, 2, 1]}, {"levels": list("abcde")}],
)
def test_damaged_levels_are_refused(bayes, change):
    saved = bayes(f"regress {ORDINAL} {DATA} --json").json
    saved["state"]["sampled"][""]["summary"] |= change
    assert bayes("summarize", json.dumps(saved)).refused("damaged")


@pytest.mark.parametrize(
    "change",
    [
        {"noise_column": 1},
        {"priors": {"": {"name": "unknown", "parameters": [], "labels": []}}},
        {"priors": {"": {"name": "normal", "parameters": [0], "labels": []}}},
        {"priors": {"": {"name": "normal", "parameters": [0, -1], "labels": []}}},
        {"formula": "log(y) ~ year"},
    ],
)
def test_a_damaged_model_is_refused(bayes, change):
    saved = bayes(f"regress {WEIGHTED} {DATA} --json").json
    saved["state"] |= change
    assert bayes("summarize", json.dumps(saved)).refused("damaged")


@pytest.mark.parametrize("variables", [["nothing"], ["x"], ["a[]"], [], "w", [1]])
def test_damaged_terms_are_refused(bayes, variables):
    saved = bayes(f"summarize {FOLDER}/logical_slopes.json --json").json
    saved["state"]["terms"]["fixed"][-1]["variables"] = variables
    assert bayes("summarize", json.dumps(saved)).refused("damaged")
