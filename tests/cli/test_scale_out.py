"""The two recipes for data beyond one machine: reduce in SQL, or fan shards out and merge."""

import random
import shutil

import pytest

GET = "--get group --get alpha --get beta"


@pytest.fixture
def expected(tmp_path):
    """Writes four shards, and gives the lines that all their rows together must print."""
    rng = random.Random(1)
    rows = [(rng.choice("AB"), int(rng.random() < 0.3)) for _ in range(2000)]
    for shard in range(4):
        lines = [f"{variant},{converted}\n" for variant, converted in rows[shard::4]]
        (tmp_path / f"part{shard}.csv").write_text("variant,converted\n" + "".join(lines))
    return [f"{variant}\t{rows.count((variant, 1)) + 1}\t{rows.count((variant, 0)) + 1}" for variant in "AB"]


@pytest.mark.parametrize(
    ("columns", "flags"),
    [
        ("sum(converted) AS successes, count(*) AS trials", ""),
        ("converted, count(*) AS n", "--outcome converted --count n"),
    ],
)
def test_group_by_in_duckdb(bayes, tmp_path, expected, columns, flags):
    duckdb = pytest.importorskip("duckdb")
    duckdb.sql(f"COPY (SELECT variant, {columns} FROM 'part*.csv' GROUP BY ALL) TO 'counts.csv'")
    outcome = bayes(f"update beta --by variant {flags} {GET}", (tmp_path / "counts.csv").read_text())
    assert sorted(outcome.out.splitlines()) == expected


def test_shards_fanned_out_and_merged(shell, tmp_path, expected):
    job = "bayes update beta {} --outcome converted --by variant --json > {}.json"
    fan_out = "parallel --will-cite -j 2" if shutil.which("parallel") else "xargs -P 2 -I{} sh -c"
    merge = f"bayes update beta $(printf -- '--prior %s ' part*.json) {GET}"
    outcome = shell(f"ls part*.csv | {fan_out} '{job}' && {merge}", HOME=str(tmp_path))
    assert sorted(outcome.out.splitlines()) == expected, outcome.err
