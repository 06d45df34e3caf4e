"""However the data are split, the posterior is the same."""

import random

import pytest

FAMILIES = {
    "beta": "--outcome ok",
    "dirichlet": "--category colour",
    "gamma": "--value events --exposure hours",
    "normal": "--value x",
    "normal --sigma 2": "--value x",
}
HEADER = "g,ok,colour,events,hours,x\n"


def random_rows(rng):
    cells = [["A", "B", "C"], [0, 1], ["red", "green", "blue"], range(9), [0.5, 2], range(10**6, 10**6 + 50)]
    return [",".join(str(rng.choice(choices)) for choices in cells) + "\n" for _ in range(90)]


def table_of(outcome):
    return {
        (row.get("group"), row["name"], key): value
        for row in outcome.json["rows"]
        for key, value in row.items()
        if isinstance(value, int | float)
    }


@pytest.mark.parametrize("by", ["", "--by g"])
@pytest.mark.parametrize("family", FAMILIES)
def test_batches_shards_and_state_give_the_whole(bayes, tmp_path, family, by):
    rng = random.Random(family + by)
    rows, command = random_rows(rng), f"update {family} {FAMILIES[family]} {by} --json"
    whole = pytest.approx(table_of(bayes(command, HEADER + "".join(rows))), rel=1e-8)
    cuts = [0, rng.randint(25, 35), rng.randint(55, 65), len(rows)]
    for number in range(3):
        part = HEADER + "".join(rows[cuts[number] : cuts[number + 1]])
        (tmp_path / f"{number}.json").write_text(bayes(command, part).out)
        chained = bayes(command + " --prior last.json" * (number > 0), part)
        (tmp_path / "last.json").write_text(chained.out)
        kept = bayes(f"{command} --state state.json", part)
    merged = bayes(f"update {family} --prior 2.json --prior 0.json --prior 1.json --json")
    for outcome in (chained, kept, merged):
        assert table_of(outcome) == whole


def test_shared_history_is_refused(bayes, tmp_path):
    (tmp_path / "a.json").write_text(bayes("update beta 3/10 --json").out)
    (tmp_path / "b.json").write_text(bayes("update beta 1/2 --prior a.json --json").out)
    (tmp_path / "c.json").write_text(bayes("update beta 1/2 --prior 5,5 --json").out)
    assert bayes("update beta --prior a.json --prior b.json").refused("share history")
    assert bayes("update beta --prior a.json --prior c.json").refused("different priors")
    assert bayes("update gamma 1/2 --prior a.json").refused("beta")


def test_discount_weighs_the_data_and_not_the_prior(bayes):
    earlier = bayes("update beta 4/10 --prior 5,5 --json").out
    assert bayes("update beta 1/1 --prior - --discount 0.5 --get alpha --get beta", earlier).out == "8\t8\n"


def test_steps(bayes):
    assert bayes("update beta 1/2 0/3 4/4 --steps --get group --get alpha").out == "1\t2\n2\t2\n3\t6\n"


def test_new_categories_start_from_the_first_prior(bayes):
    earlier = bayes("update dirichlet a=1 b=2 --prior jeffreys --json").out
    assert bayes("update dirichlet c=4 a=1 --prior - --get name --get alpha", earlier).out == "a\t2.5\nb\t2.5\nc\t4.5\n"
