"""--where picks groups of a saved result, and changes none of their figures."""

import pytest

COUNTS = "site,year,k,n,y\n" + "".join(
    f"{site},{year},{k + extra},40,{k * extra}\n"
    for site, year, k in [("a", 2023, 2), ("a", 2024, 30), ("b", 2023, 11), ("b", 2024, 19), ("c", 2024, 5)]
    for extra in (0, 1, 3)
)
SAVE = "--by site --by year --state s.json"


@pytest.mark.parametrize("reader", ["summarize s.json", "update beta --state s.json", "predict s.json"])
@pytest.mark.parametrize("prior", ["uniform", "empirical", "hierarchical"])
def test_picked_groups_keep_their_figures(bayes, prior, reader):
    bayes(f"update beta {SAVE} --prior {prior}", COUNTS)
    means = {row.get("group"): row["mean"] for row in bayes(f"{reader} --json").json["rows"]}
    rows = bayes(f"{reader} --where site=a,b --where 'year>2023' --json --explain --plot").json["rows"]
    assert {row["group"]: row["mean"] for row in rows} == {group: means[group] for group in ("a/2024", "b/2024")}


def test_groups_of_a_regression_and_of_typed_counts(bayes):
    bayes(f"regress 'y ~ 1' {SAVE}", COUNTS)
    assert bayes("summarize s.json --where site=c --json").json["rows"][0]["mle"] == pytest.approx(20 / 3)
    bayes("update beta A=3/10 B=5/10 --state typed.json")
    assert bayes("summarize typed.json --where group=B --get alpha").out == "6\n"


@pytest.mark.parametrize(("condition", "words"), [("site=z", "none"), ("town=a", "no column"), ("site", "=VALUE")])
def test_a_condition_that_picks_nothing_is_refused(bayes, condition, words):
    bayes(f"update beta {SAVE}", COUNTS)
    assert bayes(f"summarize s.json --where {condition}").refused(words)
