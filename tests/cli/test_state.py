"""A --state file loses no count and is never left in pieces."""

import contextlib
import os
import random
import subprocess
import sys

import pytest

ADD = "update beta 1/2 --state s.json"
BAYES = [sys.executable, "-m", "bayescli"]


def test_parallel_writers_lose_no_count(shell, bayes, tmp_path):
    assert shell(f"seq 16 | xargs -P 16 -I{{}} bayes {ADD} --quiet").status == 0
    assert os.listdir(tmp_path) == ["s.json"]
    assert bayes("update beta --state s.json --get alpha --get beta").out == "17\t17\n"


def test_a_writer_killed_under_the_lock_leaves_the_old_state(bayes, tmp_path):
    bayes("update beta A=1/2 --state s.json")
    before = (tmp_path / "s.json").read_bytes()
    groups = [f"g{number}=1/2" for number in range(5000)]
    # Its output fills the pipe, which stops it between writing the draft and putting that in place.
    with subprocess.Popen([*BAYES, "update", "beta", *groups, "--state", "s.json"], stdout=subprocess.PIPE) as writer:
        writer.stdout.read(1)
        writer.kill()
    assert (tmp_path / "s.json").read_bytes() == before
    assert bayes("update beta A=1/2 --state s.json --get alpha").out == "3\n"


@pytest.mark.parametrize(
    "script",
    [
        f"bayes {ADD} > /dev/full",
        f"trap '' XFSZ; ulimit -f 0; PYTHONDONTWRITEBYTECODE=1 bayes {ADD}",
        f"bayes {ADD} --get nothing",
        f"bayes {ADD} --prior 5,5",
        "true | bayes update beta --state s.json",
    ],
)
def test_a_failure_changes_nothing(bayes, shell, tmp_path, script):
    bayes(ADD)
    before = (tmp_path / "s.json").read_bytes()
    assert shell(script).refused("error:")
    assert (tmp_path / "s.json").read_bytes() == before


@pytest.mark.parametrize("text", ["notes\n", '{"format": 1}', '{"format": 1, "command": "update beta", "ro'])
def test_a_strangers_file_is_not_overwritten(bayes, tmp_path, text):
    (tmp_path / "s.json").write_text(text)
    assert bayes(ADD).refused("s.json")
    assert (tmp_path / "s.json").read_text() == text


def test_an_unset_variable_is_no_state_file(bayes):
    assert bayes("update beta 1/2 --state ''").refused("--state needs a value")


def test_an_unmet_requirement_still_saves(bayes):
    assert bayes(f"{ADD} --require 'mean>0.9'").status == 1
    assert bayes(f"{ADD} --get alpha").out == "3\n"


def test_follow_reports_and_saves_each_line_as_it_arrives(bayes):
    words = [*BAYES, "update", "beta", "--follow", "--outcome=ok", "--state=s.json", "--get=alpha"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as follower:
        for lines, alpha in [("plan,ok\npro,1\n", "2\n"), ("all,0\n", "2\n"), ("pro,1\n", "3\n")]:
            follower.stdin.write(lines)
            assert follower.stdout.readline() == alpha
        follower.stdin.close()
    assert bayes("update beta --state s.json --get alpha --get beta").out == "3\t2\n"


def test_killed_and_retried_parallel_writers_count_each_batch_once(bayes):
    """Each batch is sent by two writers at once. One is killed at a random time, perhaps after it has saved."""
    rng = random.Random(1)

    def writer(batch):
        words = f"update beta {2**batch}/{2**batch} --state s.json --batch-id {batch} -q".split()
        return subprocess.Popen([*BAYES, *words], stderr=subprocess.DEVNULL)

    for batches in (range(3), range(3, 6)):
        doomed, retries = ([writer(batch) for batch in batches] for _ in range(2))
        for process in doomed:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(rng.uniform(0, 0.4))
            process.kill()
            process.wait()
        assert [process.wait() for process in retries] == [0, 0, 0]
    assert bayes("summarize s.json --get alpha").out == f"{2**6}\n"


@pytest.mark.parametrize(("flags", "status"), [("--state=s.json", 0), ("--require=mean>0.5", 1)])
def test_a_stream_outlives_its_reader(bayes, flags, status):
    words = [*BAYES, "update", "beta", "--follow", "--outcome=ok", "--get=alpha", flags]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as follower:
        follower.stdin.write("ok\n1\n1\n")
        assert follower.stdout.readline() == "3\n"
        follower.stdout.close()
        # Several blocks, so that the first report after the reader has gone is not the last.
        follower.stdin.write("1\n" * 600_000 + "0\n" * 700_000)
    assert follower.returncode == status
    if "state" in flags:
        assert bayes("summarize s.json --get alpha --get beta").out == "600003\t700001\n"
