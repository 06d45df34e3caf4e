"""One rule of history, and one path through --prior, --state and --discount, for every kind of fit."""

import pytest

LINE = "x,y\n1,1\n2,3\n3,2\n4,5\n"
# A command, the data for it, and the key that counts the data, with its value after one batch and after two.
KINDS = [
    pytest.param("update normal --value y", LINE, "n", 4, 8, id="update"),
    pytest.param("compare --arm g --value y", "g,y\na,1\na,2\nb,4\nb,6\n", "n", 2, 4, id="compare"),
    pytest.param("regress 'y ~ x'", LINE, "n", 4, 8, id="regress"),
]
every_kind = pytest.mark.parametrize(("command", "data", "key", "once", "twice"), KINDS)


def save(bayes, tmp_path, name, line, data=None):
    outcome = bayes(f"{line} --json", data)
    assert outcome.status == 0, outcome.err
    (tmp_path / name).write_text(outcome.out)


@every_kind
def test_shards_with_equal_sums_are_distinct_data(bayes, tmp_path, command, data, key, once, twice):
    for name in ("a.json", "b.json"):
        save(bayes, tmp_path, name, command, data)
    bare = command.split(" --")[0]
    assert bayes(f"{bare} --prior a.json --json").facts[key] == once
    assert bayes(f"{bare} --prior a.json --prior b.json --json").facts[key] == twice


@every_kind
def test_results_of_one_line_are_not_merged(bayes, tmp_path, command, data, key, once, twice):
    save(bayes, tmp_path, "a.json", command, data)
    save(bayes, tmp_path, "b.json", f"{command} --prior a.json", data)
    for other in ("a.json", "b.json"):
        assert bayes(f"{command} --prior a.json --prior {other}", data).refused("share history")


@every_kind
def test_a_result_seeds_only_the_state_that_began_from_it(bayes, tmp_path, command, data, key, once, twice):
    save(bayes, tmp_path, "a.json", command, data)
    save(bayes, tmp_path, "b.json", f"{command} --prior a.json", data)
    seeded = f"{command} --state s.json --json --prior"
    assert bayes(f"{seeded} a.json", data).facts[key] == twice
    assert bayes(f"{seeded} a.json --discount 0.5", data).facts[key] == twice
    assert bayes(f"{seeded} b.json", data).refused("only seeds")


def test_shards_may_start_from_one_result_without_data(bayes, tmp_path):
    save(bayes, tmp_path, "start.json", "update beta 0/0 --prior 8,12")
    for name in ("a.json", "b.json"):
        save(bayes, tmp_path, name, "update beta 3/10 --prior start.json")
    assert bayes("update beta --prior a.json --prior b.json --get alpha").out == "14\n"


def test_a_pilot_that_became_the_prior_of_groups_counts_once(bayes, tmp_path):
    save(bayes, tmp_path, "pilot.json", "update beta 4/10")
    for name in ("a.json", "b.json"):
        save(bayes, tmp_path, name, "update beta A=3/10 --prior pilot.json")
        assert bayes("update beta A=3/10 --prior pilot.json --state s.json -q").status == 0
    assert bayes("update beta --prior a.json --prior b.json --get alpha").out == "11\n"
    assert bayes("summarize s.json --get alpha").out == "11\n"
    assert bayes("update beta --prior a.json --prior pilot.json").refused("different priors")


def test_a_state_keeps_its_model(bayes):
    assert bayes("regress 'y ~ x' --state s.json -q", LINE).status == 0
    assert bayes("regress 'y ~ x' --state s.json --prior ridge", LINE).refused("default prior")
    assert bayes("regress 'y ~ x' --state s.json --sigma 1", LINE).refused("default prior")
    assert bayes("regress 'x ~ y' --state s.json", LINE).refused("'y ~ x'")
    assert bayes("update beta 1/2 --state s.json").refused("cannot continue")
