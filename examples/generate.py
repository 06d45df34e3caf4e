"""Write the example data, all of which is simulated. Run it from anywhere: python examples/generate.py"""

import csv
from pathlib import Path

import numpy as np

random = np.random.default_rng(2027)


def write(name, **columns):
    with open(Path(__file__).parent / name, "w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([columns, *zip(*columns.values())])


variant = random.choice(["control", "one-page"], 2000)
bought = random.binomial(1, np.where(variant == "control", 0.10, 0.14))
write("checkout.csv", variant=variant, bought=bought, revenue=(bought * random.lognormal(3.3, 0.6, 2000)).round(2))

area, age = random.uniform(30, 140, 60).round(), random.integers(0, 80, 60)
floor, windows = random.integers(0, 9, 60), random.integers(2, 9, 60)
price = 80 + 3.1 * area - 0.9 * age + random.normal(0, 20, 60)
write("flats.csv", price=price.round(1), area=area.astype(int), age=age, floor=floor, windows=windows)

school = np.repeat(np.arange(6), [3, 5, 8, 12, 16, 20])
hours = random.uniform(0, 10, len(school)).round(1)
score = 50 + 2 * hours + random.normal(0, 6, 6)[school] + random.normal(0, 8, len(school))
write(
    "pupils.csv",
    school=np.array(["ash", "birch", "cedar", "elm", "fir", "oak"])[school],
    hours=hours,
    score=score.round().astype(int),
)

ratings = np.r_[2, 3, random.integers(5, 400, 28)]
likes = np.r_[2, 3, random.binomial(ratings[2:], random.beta(14, 6, 28))]
write("ratings.csv", item=[f"item{number:02}" for number in range(1, 31)], likes=likes, ratings=ratings)

life = 900 * random.weibull(1.8, 40)
write("lifetimes.csv", hours=np.minimum(life, 1200).round().astype(int), failed=(life < 1200).astype(int))

tree, age = np.repeat(np.arange(6), 7), np.tile([1, 2, 4, 6, 9, 13, 18], 6)
height = random.normal(20, 3, 6)[tree] * (1 - np.exp(-0.15 * age)) + random.normal(0, 0.6, len(age))
write("trees.csv", tree=tree + 1, age=age, height=height.round(1))

day = np.arange(1, 61)
write("outages.csv", day=day, failures=random.poisson(np.where(day <= 37, 4.0, 1.8)))

treated, years = np.repeat([0, 1], 80), random.uniform(0.5, 2, 160).round(1)
before = random.gamma(2, 2, 160).round().astype(int)
rate = years * np.exp(0.6 + 0.15 * before - 0.6 * treated) * random.gamma(1.1, 1 / 1.1, 160)
write("asthma.csv", treated=treated, before=before, years=years, attacks=random.poisson(rate))
