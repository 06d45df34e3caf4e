"""Seeded data for the benchmarks. Each function gives the columns of the file of its name."""

import gzip
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv, parquet
from scipy.special import expit

PAGES = "home", "search", "product", "cart", "checkout", "account", "help", "blog", "pricing", "about", "login", "docs"


def _predictors(random, rows, count, correlation=0.0):
    x = random.normal(size=(count, rows)) + correlation * random.normal(size=rows)
    return {f"x{number}": column.round(4) for number, column in enumerate(x, 1)}


def _linear(random, rows, count, correlation=0.0):
    x = _predictors(random, rows, count, correlation)
    return x | {"y": (2 * x["x1"] - x["x2"] + 0.3 * x["x3"] + random.normal(0, 3, rows)).round(4)}


def _logistic(random, rows, count):
    x = _predictors(random, rows, count)
    return x | {"y": random.binomial(1, expit(0.3 + 0.5 * x["x1"] - 0.3 * x["x2"]))}


def _grouped(random, levels, rows, slope_sd=0.0):
    g, x = random.permutation(rows) % levels, random.normal(size=rows).round(4)
    eta = 0.5 * x + random.normal(0, 0.7, levels)[g] + random.normal(0, slope_sd, levels)[g] * x
    counts = {"k": random.binomial(15, expit(eta - 1.5)), "n": np.full(rows, 15), "b": random.binomial(1, expit(eta))}
    return {"g": g, "h": random.integers(0, 50, rows), "x": x, "y": (eta + random.normal(size=rows)).round(4)} | counts


def _skewed(random, rows):
    """A response for each family that has further unknowns."""
    x = _predictors(random, rows, 3)
    eta = 1 + 0.5 * x["x1"] - 0.3 * x["x2"]
    mean, latent = np.exp(eta), random.logistic(eta)
    times, watched = mean * random.weibull(1.5, rows), random.exponential(10, rows)
    return x | {
        "visits": random.negative_binomial(1.5, 1.5 / (1.5 + mean)),
        "cost": random.gamma(2.5, mean / 2.5).round(4),
        "rating": 1 + np.digitize(latent, [-0.5, 0.6, 1.5, 2.8]),
        "y": (eta + random.standard_t(3, rows)).round(4),
        "time": np.minimum(times, watched).round(5),
        "failed": (times <= watched).astype(int),
    }


def _grouped_counts(random, levels, rows):
    g, x = random.permutation(rows) % levels, random.normal(size=rows).round(4)
    mean = np.exp(1 + 0.5 * x + random.normal(0, 0.7, levels)[g])
    return {"g": g, "x": x, "visits": random.negative_binomial(1.5, 1.5 / (1.5 + mean))}


def _grouped_ranks(random, levels, rows):
    g, x = random.integers(levels, size=rows), random.normal(size=rows).round(4)
    return {"g": g, "x": x, "y": np.digitize(random.logistic(0.5 * x + random.normal(0, 0.7, levels)[g]), [-1, 0, 1])}


def _events(random, rows):
    return {"arm": np.array(["a", "b", "c", "d"])[random.integers(0, 4, rows)], "won": random.binomial(1, 0.1, rows)}


def _visits(random, rows):
    """With a column that no job uses."""
    page = np.array(PAGES)[random.integers(0, len(PAGES), rows)]
    return {"id": random.permutation(rows) + 10**7, "page": page, "clicked": random.binomial(1, 0.1, rows)}


def _ratings(random, rows=73_000, students=2_970, teachers=1_130):
    s, d = random.integers(students, size=rows), random.choice(teachers, rows, p=random.dirichlet(np.ones(teachers)))
    x = random.binomial(1, 0.4, rows)
    y = random.normal(3.3 - 0.3 * x + random.normal(0, 0.33, students)[s] + random.normal(0, 0.52, teachers)[d], 1.2)
    return {"y": y.round().clip(1, 5), "s": s, "d": d, "x": x}


def _sparse(random, correlation, rows=500, count=300):
    """Each column has this correlation with the one before, and ten have a slope."""
    x = random.normal(size=(count, rows))
    for column in range(1, count):
        x[column] = correlation * x[column - 1] + np.sqrt(1 - correlation**2) * x[column]
    y = random.normal(np.r_[2, random.normal(size=9)] @ x[:: count // 10])
    return {f"x{number}": column.round(4) for number, column in enumerate(x, 1)} | {"y": y.round(4)}


def _users(random, rows):
    before = random.normal(50, 10, rows)
    spend = 0.9 * before + random.normal(0, 4, rows)
    return _events(random, rows) | {"before": before.round(3), "spend": spend.round(2)}


def _groups(random, count):
    trials = random.integers(5, 9_001, count)
    return {"g": np.arange(count), "successes": random.binomial(trials, random.beta(8, 40, count)), "trials": trials}


def _segments(random, count):
    trials = random.binomial(np.repeat(random.integers(100, 20_000, count), 2), 0.5)
    successes = random.binomial(trials, np.repeat(random.beta(8, 40, count), 2))
    return {"g": np.arange(2 * count) // 2, "arm": np.tile(["A", "B"], count), "successes": successes, "trials": trials}


def _species(random, samples=280, kinds=130):
    shares = random.dirichlet(30 * random.dirichlet(np.full(kinds, 0.3)) + 0.003, samples)
    counts = random.multinomial(random.integers(100, 4_000, samples), shares)
    return {"g": np.arange(samples)} | {f"kind{number}": column for number, column in enumerate(counts.T)}


def _curve(random, rows):
    age = random.uniform(1, 30, rows).round(1)
    return {"age": age, "y": random.normal(2.6 - 0.87**age, 0.1).round(3)}


def _lines(random):
    g, x = np.repeat(np.arange(30), 5), np.tile([-14, -7, 0, 7, 14], 30)
    y = random.normal(random.normal(240, 15, 30)[g] + random.normal(6, 0.5, 30)[g] * x, 6)
    return {"g": g + 1, "x": x, "y": y.round()}


def _plates(random):
    x, z, n = np.arange(21) % 2, np.arange(21) // 11, random.integers(5, 80, 21)
    return {"x": x, "z": z, "n": n, "y": random.binomial(n, expit(random.normal(1.3 * z - 0.5 - 0.8 * x * z, 0.3)))}


def _trunks(random):
    g, x = np.repeat(np.arange(5), 7), np.tile(np.linspace(120, 1580, 7).round(), 5)
    y = random.normal(random.normal(195, 35, 5)[g] * expit((x - 730) / 350), 8)
    return {"g": g + 1, "x": x, "y": y.round()}


def _pumps(random):
    hours = random.lognormal(2.7, 1.5, 10).round(2)
    return {"hours": hours, "y": random.poisson(random.gamma(0.7, size=10) * hours)}


def _answers(random):
    person, item = np.divmod(np.arange(2000), 20)
    gap = random.normal(size=100)[person] - random.normal(-1, 2, 20)[item]
    return {
        "person": person + 1,
        "item": item + 1,
        "y": random.binomial(1, expit(random.lognormal(0, 0.45, 20)[item] * gap)),
    }


DATASETS = {
    "curve": lambda random: _curve(random, 27),
    "curve_tall": lambda random: _curve(random, 100_000),
    "lines": _lines,
    "plates": _plates,
    "trunks": _trunks,
    "pumps": _pumps,
    "answers": _answers,
    "small": lambda random: _linear(random, 442, 10, 0.8),
    "tall": lambda random: _linear(random, 1_000_000, 20),
    "wide": lambda random: _linear(random, 3_000, 1_000),
    "logistic": lambda random: _logistic(random, 3_020, 2),
    "logistic_tall": lambda random: _logistic(random, 1_000_000, 10),
    "skewed": lambda random: _skewed(random, 500),
    "skewed_tall": lambda random: _skewed(random, 20_000),
    "clinics": lambda random: _grouped_counts(random, 85, 919),
    "ranks": lambda random: _grouped_ranks(random, 500, 5_000),
    "intercepts": lambda random: _grouped(random, 85, 919),
    "slopes": lambda random: _grouped(random, 18, 180, 0.5),
    "herds": lambda random: _grouped(random, 15, 56),
    "levels": lambda random: _grouped(random, 5_000, 50_000, 0.3),
    "servings": lambda random: {"x": (80 * random.weibull(2.2, 254)).round(1)},
    "values": lambda random: {"x": (80 * random.weibull(2.2, 1_000_000)).round(5)},
    "million": lambda random: _events(random, 1_000_000),
    "events": lambda random: _events(random, 10_000_000),
    "visits": lambda random: _visits(random, 10_000_000),
    "ratings": _ratings,
    "sparse": lambda random: _sparse(random, 0),
    "tangled": lambda random: _sparse(random, 0.9),
    "users": lambda random: _users(random, 10_000_000),
    "groups": lambda random: _groups(random, 100_000),
    "segments": lambda random: _segments(random, 10_000),
    "species": _species,
    "arms": lambda random: _groups(random, 100),
    "categories": lambda random: {"label": np.char.add("c", (random.zipf(1.1, 1_000_000) % 10_000).astype(str))},
    "draws": lambda random: {"chain": np.repeat([1, 2, 3, 4], 1_000)} | _predictors(random, 4_000, 1_000),
}


def ensure(path: Path) -> None:
    """Write NAME.csv, NAME.quoted.csv, NAME.csv.gz, NAME.jsonl, NAME.xlsx or NAME.parquet, unless it is there."""
    if path.exists():
        return
    table = pa.table(DATASETS[path.name.partition(".")[0]](np.random.default_rng(1)))
    if path.suffix == ".parquet":
        return parquet.write_table(table, path)
    if path.suffix == ".xlsx":
        return table.to_pandas().to_excel(path, index=False)
    if path.suffix == ".jsonl":
        return table.to_pandas().to_json(path, orient="records", lines=True)
    with gzip.open(path, "wb", 6) if path.suffix == ".gz" else path.open("wb") as file:
        file.write(",".join(table.column_names).encode() + b"\n")
        quoting = "all_valid" if ".quoted" in path.suffixes else "none"
        csv.write_csv(table, file, csv.WriteOptions(include_header=False, quoting_style=quoting))
