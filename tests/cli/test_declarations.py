"""A flag that would do nothing is refused, and an idle one is not."""

from typing import Annotated

import pytest

from bayescli.cli.commands.update import UpdateBeta
from bayescli.cli.options import in_model

LINE = "x,y,n\n1,1,5\n2,3,5\n3,2,5\n4,5,5\n5,,5\n"


@pytest.mark.parametrize(
    ("call", "flag"),
    [
        ("predict beta:8,12", "--count 20"),
        ("predict fit.json line.csv", "--count n"),
        ("predict beta:8,12 --trials 5 --pmf", "--above 2"),
        ("regress 'y ~ x' line.csv --sigma 1 --map-only", "--above 0"),
        ("regress 'y ~ x' line.csv --sigma 1 --map-only", "--interval hdi"),
        ("regress 'y ~ x' line.csv", "--missing zero"),
        ("summarize beta:8,12", "--where g=A"),
        ("summarize beta:8,12", "--weight w"),
        ("summarize fit.json", "--value x"),
        ("summarize fit.json", "--by x"),
        ("update beta 3/10", "--skip 1"),
        ("update beta line.csv --outcome x=1 --count 1", "--success 2"),
        ("update beta line.csv --successes x --trials n", "--success x"),
        ("update beta 3/10", "--half-life 5"),
        ("update beta 3/10", "--batch-id monday"),
        ("update beta 3/10", "--follow"),
        ("update beta 3/10", "--success ok"),
        ("update beta 3 7", "--success 7"),
        ("update beta --successes 3 --trials 10", "--success ok"),
        ("update beta --successes 3 --trials 10", "--outcome x"),
        ("compare A=3/10 B=4/10", "--success A"),
        ("update beta --state counts.json", "--by g"),
        ("update beta --state counts.json", "--steps"),
        ("update beta --prior counts.json", "--follow"),
        ("regress --prior fit.json", "--by g"),
        ("diagnose --prior 1% --sens 0.9 --spec 0.9", "--quantiles 0.1"),
        ("diagnose --prior 1% --sens 0.9 --spec 0.9", "--by g"),
        ("prior beta --mean 0.5 --sd 0.1", "--sure 0.9"),
    ],
)
def test_a_flag_without_effect_is_refused(bayes, tmp_path, call, flag):
    (tmp_path / "line.csv").write_text(LINE)
    bayes("regress 'y ~ x' line.csv --state fit.json")
    bayes("update beta 3/10 --state counts.json")
    assert bayes(call).status == 0
    assert bayes(f"{call} {flag}").refused(flag.split()[0])


@pytest.mark.parametrize("flag", ["--seed 3", "--ess 100", "--allow-empty", "--missing drop", "--digits 3 --json"])
def test_an_idle_flag_is_accepted(bayes, flag):
    assert bayes(f"update beta 3/10 {flag}").status == 0


def test_groups_may_be_named_again_when_they_are_shown(bayes):
    bayes("update beta A=3/10 B=1/10 --state s.json")
    assert bayes("update beta --state s.json --by g --get alpha").out == "4\n2\n"


def test_questions_of_a_posterior_that_is_still_null_are_accepted(bayes):
    assert bayes("regress 'y ~ x' --above 0 --at 1 --state a.json", "x,y\n1,1\n").status == 0
    assert bayes("update normal 4 --above 0 --at 1 --state b.json").status == 0


def test_a_new_flag_that_its_job_forgets_is_refused_before_anything_is_written(bayes, monkeypatch, tmp_path):
    class Forgetful(UpdateBeta):
        forgotten: Annotated[bool, in_model("--forgotten", "Nothing reads this.")] = False

    monkeypatch.setattr("bayescli.cli.commands.update.UpdateBeta", Forgetful)
    assert bayes("update beta 3/10 --forgotten --state s.json --draws-file d.csv").refused("--forgotten", "nothing")
    assert [path.name for path in tmp_path.iterdir()] == [".stdin"]
