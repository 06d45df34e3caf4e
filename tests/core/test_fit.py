"""One rule of history, and one path through --prior, --state and --discount, for every kind of fit."""

import os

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


@every_kind
def test_a_retried_batch_changes_nothing(bayes, tmp_path, command, data, key, once, twice):
    add = f"{command} --state s.json --json --batch-id"
    assert [bayes(f"{add} {name}", data).facts[key] for name in ("mon", "tue")] == [once, twice]
    before = (tmp_path / "s.json").stat()
    retry = bayes(f"{add} mon --discount 0.5 --half-life 1", data)
    assert (retry.facts[key], "counted already" in retry.err) == (twice, True)
    assert os.path.samestat(before, (tmp_path / "s.json").stat())


@every_kind
def test_results_that_share_a_batch_are_not_merged(bayes, tmp_path, command, data, key, once, twice):
    save(bayes, tmp_path, "a.json", f"{command} --batch-id a", data)
    save(bayes, tmp_path, "b.json", f"{command} --batch-id b", data)
    save(bayes, tmp_path, "ab.json", f"{command} --batch-id b --prior a.json", data)
    assert bayes(f"{command} --prior ab.json --prior b.json", data).refused("share a --batch-id")
    assert bayes(f"{command} --prior a.json --prior b.json --batch-id b --json", data).facts[key] == twice


@every_kind
def test_a_call_without_data_only_reads(bayes, tmp_path, command, data, key, once, twice):
    bayes(f"{command} --state s.json", data)
    before = (tmp_path / "s.json").stat()
    show = f"{command.split(' --')[0]} --state s.json --discount 0.5 --batch-id x --json"
    assert [bayes(show).facts[key], bayes(f"{show} --allow-empty", "").facts[key]] == [once, once]
    assert os.path.samestat(before, (tmp_path / "s.json").stat())
    assert bayes(f"{command} --state s.json --batch-id x --json", data).facts[key] == twice


@every_kind
def test_a_half_life_of_one_batch_halves_the_past(bayes, command, data, key, once, twice):
    bayes(f"{command} --state s.json", data)
    assert bayes(f"{command} --state s.json --half-life {once} --json", data).facts[key] == 1.5 * once


def test_a_half_life_spares_the_groups_of_a_regression_that_have_no_new_rows(bayes):
    bayes("regress 'y ~ 1' --by g --state s.json", "g,y\na,1\na,3\nb,10\nb,14\n")
    rows = bayes("regress --state s.json --half-life 1 --json", "g,y\nb,0\nb,0\n").rows
    assert [rows[group][key] for group in "ab" for key in ("mle", "n")] == pytest.approx([2, 2, 6 / 2.5, 2.5])


def test_batch_ids_past_the_limit_are_refused_and_none_is_forgotten(bayes, monkeypatch):
    monkeypatch.setattr("bayescli.limits.BATCH_IDS", 2)
    add = "update beta 1/2 --state s.json --get alpha --batch-id"
    assert [bayes(f"{add} {name}").out for name in "aba"] == ["2\n", "3\n", "3\n"]
    assert bayes(f"{add} c").refused("limit")


def test_a_stream_is_no_batch(bayes):
    assert bayes("update beta --follow --batch-id a --state s.json", "1\n").refused("--follow")


def test_shards_may_start_from_groups_that_have_seen_nothing(bayes, tmp_path):
    save(bayes, tmp_path, "start.json", "update beta A=0/0 B=0/0")
    for name in ("a.json", "b.json"):
        save(bayes, tmp_path, name, "update beta A=3/10 --prior start.json")
    assert bayes("update beta --prior a.json --prior b.json --get A.alpha").out == "7\n"


@pytest.mark.parametrize(("share", "merged"), [(0.5, ""), (0, "8\n")])
def test_discounted_data_are_shared_until_nothing_is_left_of_them(bayes, tmp_path, share, merged):
    save(bayes, tmp_path, "a.json", "update beta 4/10")
    save(bayes, tmp_path, "b.json", f"update beta 3/10 --prior a.json --discount {share}")
    assert bayes("update beta --prior a.json --prior b.json --get alpha").out == merged


def test_a_discounted_pilot_may_be_named_by_every_call(bayes, tmp_path):
    save(bayes, tmp_path, "pilot.json", "update beta 4/10")
    add = "update beta A=2/10 --prior pilot.json --discount 0.5 --state s.json --get alpha"
    assert [bayes(add).out, bayes(add).out] == ["5\n", "6\n"]
