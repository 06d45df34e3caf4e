"""An identifier that a dot sweeps in is named; a factor with many levels is not."""

import numpy as np
import pytest

from bayescli.core.regression.design.formula import Observations
from bayescli.read.arguments.formula import parse_formula
from bayescli.read.shapes.identifiers import refusing_identifiers


def table(rows, levels):
    return "user id,x,y\n" + "".join(f"u{i % levels},{i % 7},{i * i % 11}\n" for i in range(rows))


@pytest.mark.parametrize(("rows", "levels"), [(24, 24), (40, 38), (4500, 4500), (30_000, 30_000)])
@pytest.mark.parametrize("flags", ["", "--prior ridge"])
def test_an_identifier_is_named(bayes, rows, levels, flags):
    assert bayes(f"regress 'y ~ .' {flags}", table(rows, levels)).refused("identifier", "'. - `user id`'")


def test_both_cures_work(bayes):
    assert list(bayes("regress 'y ~ . - `user id`' --json", table(40, 38)).rows) == ["Intercept", "x", "sigma"]
    assert bayes("regress 'y ~ . + `user id`' --json", table(40, 37)).facts["df"] == 2


def test_levels_that_repeat_are_a_factor(bayes):
    assert bayes("regress 'y ~ .' --json", table(400, 200)).facts["df"] == 199


def test_counted_rows_repeat(bayes):
    counted = "g,y,times\n" + "".join(f"g{i},{i % 5},3\n" for i in range(20)) + "g0,9,1\n"
    assert bayes("regress 'y ~ .' --count times --json", counted).facts["df"] == 41


def test_a_later_batch_may_have_each_level_once(bayes):
    assert bayes("regress 'y ~ .' --state s.json", table(60, 20)).status == 0
    assert bayes("regress 'y ~ .' --state s.json --json", table(20, 20)).facts["n"] == 80


def test_levels_may_first_repeat_in_a_later_batch():
    formula = parse_formula("y ~ .", ["g", "y"], {"g"}.__contains__)
    batch = Observations(50, {}, {"g": (np.arange(50), [f"g{i}" for i in range(50)])})
    assert [key for key, _ in refusing_identifiers([(key, batch) for key in "abc"], formula)] == ["a", "b", "c"]
