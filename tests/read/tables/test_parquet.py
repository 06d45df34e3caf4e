"""Parquet files and folders."""

import datetime
import io

import duckdb
import pyarrow as pa
import pytest
from pyarrow import parquet
from samples import BETA


def saved(**columns):
    parquet.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def test_parquet(bayes):
    file = saved(ok=[True, False, True], x=[1.234, 2.0, None])
    assert bayes(f"{BETA} --outcome ok", file).out == "3\t2\n"
    assert float(bayes("update normal --value x --get mu.mle", file).out) == pytest.approx(1.617)
    assert bayes(f"{BETA} --outcome ok --lines 2-", file).refused("--lines")


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (pa.array([0, 1001], pa.timestamp("ns")), ["1970-01-01 00:00:00", "1970-01-01 00:00:00.000001001"]),
        (
            pa.array([0, 1000], pa.timestamp("ns", "UTC")),
            ["1970-01-01 00:00:00+00:00", "1970-01-01 00:00:00.000001+00:00"],
        ),
        (pa.array([0, 1], pa.time64("ns")), ["00:00:00", "00:00:00.000000001"]),
        (pa.array([0, 2**31 - 1], pa.date32()), ["1970-01-01", "infinity"]),
        (pa.array([0, 2**63 - 1], pa.timestamp("us")), ["1970-01-01 00:00:00", "infinity"]),
        (pa.array([2**64 - 1, 2**64 - 2], pa.uint64()), [str(2**64 - 1), str(2**64 - 2)]),
        (pa.array([datetime.timedelta(0), datetime.timedelta(hours=1)]), ["0:00:00", "1:00:00"]),
        (pa.array([[1], [2, 3]]), ["[1]", "[2, 3]"]),
    ],
)
def test_any_type_may_be_unused_or_a_label(bayes, column, labels):
    file = saved(ok=[1, 0], g=column)
    assert bayes(f"{BETA} --outcome ok", file).out == "2\t2\n"
    assert [row["group"] for row in bayes("update beta --outcome ok --by g --json", file).json["rows"]] == labels


def test_a_total(bayes):
    assert bayes(BETA, saved(g=["a", "b", "Total"], successes=[3, 4, 7], trials=[10, 10, 20])).out == "8\t14\n"


@pytest.fixture
def folder(tmp_path):
    rows = "('a/b', 1, 1), ('a/b', 2, 1), ('c', 1, 0), ('c', 2, 1), (NULL, 1, 0)"
    query = f"SELECT *, uuid() AS id FROM (VALUES {rows}) t(g, day, ok)"
    duckdb.sql(f"COPY ({query}) TO '{tmp_path / 'events'}' (FORMAT parquet, PARTITION_BY (g, day))")
    (tmp_path / "events" / "_SUCCESS").touch()
    return tmp_path / "events"


def test_a_folder_has_its_partitions_as_columns(bayes, folder):
    result = bayes("update beta events --outcome ok --by g --json")
    assert {row["group"]: row["alpha"] for row in result.json["rows"]} == {"a/b": 3, "c": 2}
    assert result.facts["rows_dropped"] == 1
    assert bayes(f"{BETA} events --outcome ok --where 'day>1'").out == "3\t1\n"
    assert bayes(f"{BETA} events --outcome day=1").out == "4\t3\n"
    assert len(bayes("update beta events --outcome ok --by id --json").json["rows"]) == 5
    assert bayes("summarize events --value ok --get mean").out == "0.6\n"


def test_a_folder_that_is_not_one_table_is_refused(bayes, folder):
    (folder / "more.parquet").write_bytes(saved(other=[1]))
    assert bayes(f"{BETA} events --outcome other").refused("no column 'other'")
    (folder / "notes.csv").write_text("ok\n1\n")
    assert bayes(f"{BETA} events").refused("notes.csv")
    (folder / "_delta_log").mkdir()
    assert bayes(f"{BETA} events").refused("export")
