"""Random calls on degenerate data, none of which may end in a bug, a Python warning or a hang.

`python tests/sweep.py FIRST_SEED COUNT` runs many; test_sweep.py runs a few.
"""

import contextlib
import io
import os
import random
import shlex
import signal
import sys
import tempfile
import warnings
from pathlib import Path
from unittest.mock import patch

from bayescli.cli.main import BUG, run
from bayescli.cli.parse import build, flags

HANG_CPU_SECONDS = 60
UNITS = [1, 1, 1, 1e-300, 1e-150, 1e-12, 1e12, 1e140, 1e300]
ORIGINS = [0, 0, 0, 1e9, -1e15]
COUNTS = [0, 1, 2, 10, 1000, 10**9, 2**53]
NUMBERS = ["0", "1", "2", "0.5", "0.9", "0.05", "-1", "50", "1e-300", "1e300", "1e15", "0.999999999999"]
COLUMNS = ["y", "x", "z", "k", "n", "ok", "g", "h", "w"]
FORMULAS = [
    *("y ~ x", "y ~ 1", "y ~ 0 + x", "y ~ x + z", "y ~ x * g", "y ~ x + I(x^2)", "log(w) ~ scale(x)"),
    *("y ~ x + (1|g)", "y ~ (x|g)", "y ~ offset(z) + g"),
]
FAMILIES = [
    *("'ok ~ x' --family binomial", "'k/n ~ g' --family binomial", "'k ~ x' --family poisson"),
    *("'k ~ 1' --family negative-binomial", "'w ~ x' --family gamma", "'y ~ x' --family student"),
    *("'w ~ g' --family weibull --event ok", "'k ~ x' --family ordinal"),
]
VALUE_FAMILIES = ["normal", "lognormal", "gamma", "weibull", "beta", "exponential", "auto"]
CALLS = {
    "update beta": [
        "d.csv --outcome ok",
        "d.csv --successes k --trials n",
        "{count}/{count}",
        "A={count}/{count} B=0/0",
    ],
    "update gamma": ["d.csv --value k --exposure w", "{count}/{number}"],
    "update normal": ["d.csv --value y", "d.csv --value y --by g", "{number} {number} {number}"],
    "update dirichlet": ["d.csv --category g --count k", "a={count} b={count} c=0"],
    "compare": [
        *("d.csv --arm g --outcome ok", "d.csv --arm g --successes k --trials n", "d.csv --arm g --value y"),
        *("d.csv --arm g --value w --model revenue", "d.csv --arm g --value k --exposure w"),
        *("d.csv --arm g --value y --covariate x", "d.csv --arm g --outcome ok --covariate z"),
        *("d.csv --arm g --value y --sd w --count n", "d.csv --arm g --value w", "d.csv --arm g --value y --value w"),
        "A={count}/{count} B={count}/{count}",
    ],
    "plan": ["--baseline {number} --lift {number}", "--baseline {number} --sd {number} --lift 5%"],
    "regress": [*(f"'{formula}' d.csv" for formula in FORMULAS), *(f"{model} d.csv" for model in FAMILIES)],
    "model": [
        "'m ~ normal(0, {number}); s ~ halfcauchy(1); y ~ normal(m, s)' d.csv",
        "'a ~ flat(); b ~ flat(); s ~ logflat(); y ~ normal(a + b * x, s); at1 = a + b' d.csv",
        "'m ~ normal(0, 2); s ~ exponential(1); u[g] ~ normal(m, s); k ~ binomial(n, expit(u[g]))' d.csv",
        "'r ~ gamma({number}, 1); k ~ poisson(r * w)' d.csv",
        "'p ~ beta(1, {number}); {count} ~ binomial({count}, p); odds = p / (1 - p)'",
    ],
    "mle": [
        *(f"{family} d.csv --value w" for family in VALUE_FAMILIES),
        *("poisson d.csv --value k", "negative-binomial d.csv --value k", "{count}/{count}"),
    ],
    "summarize": [
        *("d.csv --value y", "d.csv --value y --weight w", "t:{number},0,{number}"),
        *(f"{name}:{{number}},{{number}}" for name in ("beta", "gamma", "lognormal", "invgamma", "uniform")),
    ],
    "predict": ["beta:{number},{number} --trials {count}", "gamma:{number},{number} --exposure {number}"],
    "diagnose": [
        "--prior {number} --sens {number} --spec {number}",
        "--prior 1% --sens {count}/{count} --spec {count}/{count}",
        "--survey {count}/{count} --sens 103/122 --spec {count}/{count}",
        "a={number}:{number} b={number}:{number}",
    ],
    "prior beta": ["--mean {number} --strength {number}", "d.csv --successes k --trials n"],
    "prior gamma": ["--between {number},{number}", "--mode {number} --sd {number}", "d.csv --value k --exposure w"],
    "prior lognormal": ["--mean {number} --below {number}"],
}
PRIORS = [
    *("jeffreys", "empirical", "hierarchical", "auto", "flat", "ridge", "lasso", "{number},{number}"),
    *("normal:{number},{number}", "laplace:0,{number}"),
]
VALUES = {
    "--prior": PRIORS,
    "--by": ["g", "h"],
    "--where": ["g=a", "x>0", "h!=u"],
    "--between": ["{number},{number}"],
    "--null": ["{number}", "x=0", "equal"],
    "--metric": ["median", "p90"],
    "--split": ["{number},{number}", "1,1,1"],
    "--control": ["a", "B"],
    "--ess": ["1", "100"],
    "--get": ["mean", "lower"],
    "--require": ["mean>0"],
    "--derive": ["d = x / Intercept", "d = exp(mu * {number})", "d = a - b", "d = mean(theta) > 0.5", "d = log(m)"],
    "--contrast": ["x={number},{number}", "g=a,b"],
    "--state": ["s.json"],
    "--draws-file": ["draws.csv"],
    "--plot-file": ["figure.svg"],
}
FAVOURED = ["--prior", "--prior", "--by", "--explain", "--plot", "--interval", "--state", "--derive"]


def table(rng):
    """Each column is constant, nearly so or spread out, in units of any size."""
    rows = rng.choice([1, 2, 3, 5, 12, 40])

    def column(draw):
        values = [draw() for _ in range(rows)]
        return rng.choice([values, values, values[:1] * rows, values[:1] * (rows - 1) + values[-1:]])

    def numbers(origins):
        unit, origin = rng.choice(UNITS), rng.choice(origins)
        return column(lambda: origin + unit * rng.gauss(0, 1))

    most = rng.choice(COUNTS[1:])
    trials = column(lambda: rng.randint(0, most))
    share = rng.choice([0, 0.3, 0.3, 1])
    columns = [
        *(numbers(ORIGINS) for _ in "yxz"),
        [min(n, round(n * share * rng.uniform(0.5, 1.5))) for n in trials],
        trials,
        column(lambda: rng.randint(0, 1)),
        column(lambda: rng.choice("abc")),
        column(lambda: rng.choice("uv")),
        list(map(abs, numbers([0]))),
    ]
    return "".join(",".join(map(str, row)) + "\n" for row in [COLUMNS, *zip(*columns)])


def filled(rng, text):
    for hole, choices in (("{number}", NUMBERS), ("{count}", COUNTS)):
        values = [rng.choice(choices) for _ in range(text.count(hole))]
        # Mostly in order, as successes and trials or the ends of a range are.
        for value in sorted(values, key=float) if len(values) == 2 else values:
            text = text.replace(hole, str(value), 1)
    return text


def with_flags(rng, command, data):
    """The flags come from the command's own declarations, so new ones are tried too."""
    known = {flag.opts[0]: flag for flag in flags(build(command)) if flag.rich_help_panel != "Reading files"}
    words = [command, data]
    for name in dict.fromkeys(rng.choices([*known, *FAVOURED * 2], k=rng.randint(0, 3))):
        if name not in known or name in data.split():
            continue
        placeholder = known[name].metavar or ""
        choices = COLUMNS if "COL" in placeholder else placeholder.split("|") if placeholder.islower() else NUMBERS
        words += [name] if known[name].is_flag else [name, shlex.quote(rng.choice(VALUES.get(name, choices)))]
    return filled(rng, " ".join(words))


def calls(rng):
    """One call; and if it leaves a state or can be saved, some that take that up."""
    command = rng.choice([*CALLS, "regress", "regress", "compare"])
    data = rng.choice(CALLS[command])
    yield with_flags(rng, command, data)
    if Path("s.json").exists():
        yield with_flags(rng, command, f"{data} --state s.json {rng.choice(['--half-life', '--discount'])} {{number}}")
        yield with_flags(rng, "summarize", "s.json")
        yield with_flags(rng, "predict", "s.json d.csv" if command == "regress" else "s.json")
    if command.split()[0] in ("update", "regress", "model"):
        scored = "" if command.startswith("update") or rng.random() < 0.5 else " --loo"
        yield filled(rng, f"{command} {data} --json{scored} | tee a.json")
        yield with_flags(rng, command, f"{data} --json{scored}") + " | tee b.json"
        yield with_flags(rng, "check", "b.json d.csv" if "d.csv" in data else f"b.json {data}")
        yield with_flags(rng, "weigh", "a.json b.json")
        yield with_flags(
            rng, "predict", rng.choice(["b.json d.csv", "b.json x={number}", "a.json d.csv --contrast x=0,1"])
        )


class Hang(BaseException):
    pass


def _hang(*_):
    raise Hang


def faults(seed):
    """What went wrong with this seed's calls, which run in the current folder."""
    rng = random.Random(seed)
    Path("d.csv").write_text(table(rng))
    Path("s.json").unlink(missing_ok=True)
    signal.signal(signal.SIGVTALRM, _hang)
    for line in calls(rng):
        (call, _, saved), output, errors = line.partition(" | tee "), io.StringIO(), io.StringIO()
        with (
            open(os.devnull) as nothing,
            patch.multiple(sys, stdin=nothing, stdout=output, stderr=errors),
            warnings.catch_warnings(record=True, action="always") as raised,
        ):
            warnings.simplefilter("ignore", ResourceWarning)  # which Python never shows to a user
            signal.setitimer(signal.ITIMER_VIRTUAL, HANG_CPU_SECONDS)
            try:
                problems = [errors.getvalue().splitlines()[-1]] if run(shlex.split(call)) == BUG else []
            except Hang:
                problems = ["no end"]
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if saved:
            Path(saved).write_text(output.getvalue())
        problems += [f"{warning.message} ({warning.filename}:{warning.lineno})" for warning in raised[:1]]
        yield from (f"seed {seed}: bayes {line}\n    {problem}" for problem in problems)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for seed in range(first, first + count):
            for fault in faults(seed):
                print(fault, flush=True)
