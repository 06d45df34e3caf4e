"""Ways to run the command line: in this process, which is quick, and in a real shell."""

import io
import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import mpmath
import pytest

from bayescli.cli.main import run

ROOT = Path(__file__).parent.parent


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def facts(self):
        return self.json["facts"]

    @property
    def rows(self):
        """By name; with groups, by (group, name), and by the group alone for its first row."""
        found = {}
        for row in self.json["rows"]:
            group = row.get("group")
            for key in [row["name"]] if group is None else [(group, row["name"]), group]:
                found.setdefault(key, row)
        return found

    def refused(self, *words):
        """True if this is a clear refusal that mentions all the words."""
        assert (self.status, self.out) == (2, ""), self
        assert all(word in self.err for word in words), self.err
        return True


@pytest.fixture
def bayes(capsys, monkeypatch, tmp_path):
    """bayes("update beta 3/10 --json", stdin="...") runs in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")

    def call(line, stdin=None):
        piped = tmp_path / ".stdin"
        piped.write_bytes(stdin.encode() if isinstance(stdin, str) else stdin or b"")
        with open(os.devnull if stdin is None else piped, "rb") as stream:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(stream))
            status = run(shlex.split(line))
        return Outcome(status, *capsys.readouterr())

    return call


@pytest.fixture
def shell(tmp_path):
    """shell("echo 3,7 | bayes update beta") runs bash in the same empty folder."""
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}

    def call(script, **variables):
        done = subprocess.run(
            ["bash", "-c", script],
            cwd=tmp_path,
            env=environment | {"PATH": path, "COLUMNS": "100", "PYTHONUTF8": "1"} | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        return Outcome(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture
def fifty_digits():
    with mpmath.workdps(50):
        yield
