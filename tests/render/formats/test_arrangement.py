import json

import pytest

THREE = "update beta a=1/10 b=8/10 c=4/10"


@pytest.mark.parametrize(("key", "order"), [("mean", "bca"), ("mean:up", "acb"), ("group", "cba"), ("name", "abc")])
def test_sort(bayes, key, order):
    assert "".join(bayes(f"{THREE} --sort {key} --get group").out.split()) == order


@pytest.mark.parametrize("key", ["lift", "lift:up"])
def test_nulls_come_last(bayes, key):
    assert bayes(f"compare A=5/100 B=9/100 C=2/100 --sort {key} --get name").out.split()[-1] == "A"


def test_labels_that_are_numbers_sort_as_numbers(bayes):
    assert bayes("update beta 10=1/2 9=1/2 100=1/2 --sort group:up --get group").out.split() == ["9", "10", "100"]


def test_programs_get_only_the_columns_named(bayes):
    assert bayes(f"{THREE} --columns beta,alpha --format csv").out == "beta,alpha\n10,2\n3,9\n7,5\n"
    assert bayes(f"{THREE} --columns alpha --json").json["rows"] == [{"alpha": 2}, {"alpha": 9}, {"alpha": 5}]


def test_people_keep_the_labels(bayes):
    assert bayes(f"{THREE} --columns alpha --format markdown").out.startswith("| group | name | alpha |")


def test_a_state_and_a_requirement_see_everything(bayes, tmp_path):
    assert bayes(f"{THREE} --columns alpha --sort mean --state s.json --require 'b.mean>0.7'").status == 0
    rows = json.loads((tmp_path / "s.json").read_text())["rows"]
    assert [(row["group"], row["beta"]) for row in rows] == [("a", 10), ("b", 3), ("c", 7)]


@pytest.mark.parametrize(
    ("flags", "words"),
    [("--columns men", "'mean'"), ("--sort mean:asc", "mean:up"), ("--columns prior", "--get prior")],
)
def test_mistakes_are_refused_with_their_cure(bayes, flags, words):
    assert bayes(f"{THREE} {flags}").refused(words)
