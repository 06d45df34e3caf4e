"""How often `check` faults a model that is true, and how often it catches one that is not.

`python tests/false_alarms.py RUNS` prints the table of docs/methods.md; test_false_alarms.py runs a few.
"""

import contextlib
import io
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np

from bayescli.cli.main import run

ROWS = 100


def spread_counts(random, x):
    return random.poisson(np.exp(1 + x / 2) * random.gamma(2, 1 / 2, ROWS))


def counts(random, x):
    return random.poisson(np.exp(1 + x / 2))


TRUE = {
    "normal values": ("update normal --value y", lambda random, x: random.normal(size=ROWS)),
    "a line": ("regress 'y ~ x'", lambda random, x: random.normal(2 * x)),
    "a line in 10 groups": (
        "regress 'y ~ x + (1|g)'",
        lambda random, x: random.normal(x + random.normal(size=10).repeat(10)),
    ),
    "Poisson": ("regress 'y ~ x' --family poisson", counts),
    "logistic": ("regress 'y ~ x' --family binomial", lambda random, x: random.logistic(x) > 0),
    "Student, of t(2) noise": (
        "regress 'y ~ x' --family student",
        lambda random, x: 2 * x + random.standard_t(2, ROWS),
    ),
    "negative binomial": ("regress 'y ~ x' --family negative-binomial", spread_counts),
}
FALSE = {
    "a line, with t(3) noise": ("regress 'y ~ x'", lambda random, x: 2 * x + random.standard_t(3, ROWS)),
    "a line, of a curve": ("regress 'y ~ x'", lambda random, x: random.normal(2 * x + x * x / 2)),
    "a line, with noise that grows": ("regress 'y ~ x'", lambda random, x: random.normal(2 * x, np.exp(x / 2))),
    "logistic, of a U": ("regress 'y ~ x' --family binomial", lambda random, x: random.logistic(2 * x * x - 2) > 0),
    "Poisson, of negative binomial counts": ("regress 'y ~ x' --family poisson", spread_counts),
    "normal, of lognormal values": ("update normal --value y", lambda random, x: random.lognormal(0, 0.5, ROWS)),
}


def output_of(line):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.redirect_stderr(io.StringIO()):
        assert run(shlex.split(line)) == 0, line
    return output.getvalue()


def alarms(fit, simulate, runs):
    """In the current folder."""
    count = 0
    for seed in range(runs):
        random = np.random.default_rng(seed)
        x = random.normal(size=ROWS)
        table = np.c_[simulate(random, x), x, np.arange(ROWS) // 10]
        np.savetxt("d.csv", table, fmt="%.10g", delimiter=",", header="y,x,g", comments="")
        Path("f.json").write_text(output_of(f"{fit} d.csv --json"))
        count += float(output_of("check f.json d.csv --get misses")) > 0
    return count


if __name__ == "__main__":
    runs = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, case in (TRUE | FALSE).items():
            print(f"| {name} | {'yes' if name in TRUE else 'no'} | {alarms(*case, runs) / runs:.1%} |", flush=True)
