"""Several metrics at once, and data that come in batches and shards."""

import pytest
from experiments import csv, users

CALLS = [
    "--successes clicks --trials visits",
    "--value paid --exposure visits",
    "--value paid",
    "--value score --covariate before --covariate age",
    "--successes clicks --trials visits --covariate before",
    "--value paid --outcome bought --outcome 'age>1' --lower-is-better age --covariate before --split 50,50",
]


def figures(result):
    rows = sorted(result.json["rows"], key=lambda row: (row.get("group", ""), row["name"]))
    return [row[column] for row in rows for column in ("mle", "mean", "sd")]


@pytest.mark.parametrize("flags", CALLS)
def test_batches_and_shards_give_what_all_the_rows_give(bayes, tmp_path, flags):
    table, command = users(), f"compare --arm arm {flags} --json"
    whole, pieces = bayes(command, csv(table)), [table[:200], table[200:700], table[700:]]
    bayes(f"{command} --state s.json --batch-id first", csv(pieces[0]))
    bayes("compare --state s.json --batch-id first", csv(pieces[0]))
    for number, piece in enumerate(pieces):
        (tmp_path / f"{number}.json").write_text(bayes(command, csv(piece)).out)
    for piece in pieces[1:]:
        continued = bayes("compare --state s.json --json", csv(piece))
    merged = bayes("compare --prior 0.json --prior 1.json --prior 2.json --json")
    for result in (continued, merged, bayes("summarize s.json --json")):
        assert figures(result) == pytest.approx(figures(whole), rel=1e-9)
    assert [row.get("best") for row in merged.json["rows"]] == [row.get("best") for row in whole.json["rows"]]
    assert bayes("compare --prior 0.json --prior 0.json").status == 2


@pytest.mark.parametrize("flags", CALLS[:1] + CALLS[3:4])
def test_a_past_at_half_weight_is_half_as_many_rows(bayes, flags):
    table, command = users(), f"compare --arm arm {flags} --json"
    bayes(f"{command} --state s.json", csv(table.loc[[*table.index] * 2]))
    faded = bayes(f"{command} --state s.json --discount 0.5", csv(users(1)))
    assert figures(faded) == pytest.approx(figures(bayes(command, csv(table) + csv(users(1)).partition("\n")[2])))


def test_each_metric_is_what_it_is_alone(bayes):
    data = csv(users())
    both = bayes("compare --arm arm --value score --outcome bought --lower-is-better BOUGHT --json", data)
    assert list(dict.fromkeys(row["group"] for row in both.json["rows"])) == ["score", "bought"]
    for metric, flags in {"score": "--value score", "bought": "--outcome bought --minimize"}.items():
        alone = bayes(f"compare --arm arm {flags} --json", data).rows["B"]
        assert {column: both.rows[metric, "B"][column] for column in alone} == alone


def test_metrics_that_cannot_go_together(bayes):
    command, data = "compare --arm arm --value score --outcome bought", csv(users())
    assert bayes(f"{command} --prior 1,1", data).refused("different models")
    assert bayes(f"{command} --value SCORE --value score", data).refused("twice")
    assert bayes(f"{command} --lower-is-better scor", data).refused("score")


def test_all_the_data_so_far_choose_the_model(bayes):
    command = "compare --arm arm --value y --state s.json --get model"
    paid, unpaid = "arm,y\nA,3\nA,5\nB,4\nB,9\n", "arm,y\n" + "A,0\nB,0\n" * 5
    assert [bayes(command, data).out for data in (paid, unpaid, "arm,y\nA,-1\n")] == [
        "normal\n",
        "revenue\n",
        "normal\n",
    ]
    assert bayes("compare --arm arm --value y --model normal --get model", paid + unpaid[6:]).out == "normal\n"
