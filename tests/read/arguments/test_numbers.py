"""Numbers, distributions and formulas as they are typed."""

import math
import random
from contextlib import suppress

import pytest

from bayescli.errors import BayesError
from bayescli.read.arguments import numbers
from bayescli.read.arguments.distributions import parse_distribution
from bayescli.read.tables.cells import Marks

PIECES = [*"0123456789.,/%-+e:=() ", "1e308", "1e-400", "99999", "nan", "inf", "−", "٣", "²", "_", "\n"]


def jumbles(pieces, count, seed=1, longest=8):
    rng = random.Random(seed)
    return ["".join(rng.choices(pieces, k=rng.randint(0, longest))) for _ in range(count)]


@pytest.mark.parametrize("text", ["0.05", "5%", "1/20", "5e-2", ".05", " 5 %"])
def test_forms_of_a_probability(text):
    assert numbers.probability(text, "p") == 0.05


def test_a_bare_percentage_is_refused_with_its_cure():
    with pytest.raises(BayesError, match="95%"):
        numbers.probability("95", "--sens")


@pytest.mark.parametrize(
    ("text", "decimal", "value"),
    [
        ("1,234.5", ".", 1234.5),
        ("1.234,5", ",", 1234.5),
        ("1\u202f234,5", ",", 1234.5),
        ("1'234", ".", 1234),
        ("12,34,567", ".", 1234567),
        ("−2,5%", ",", -0.025),
        *[(text, ".", None) for text in ("1,23", "0x10", "1_000", "inf", "1e999", "$5")],
    ],
)
def test_cells_in_each_locale(text, decimal, value):
    assert Marks.with_decimal(decimal).read(text) == value


@pytest.mark.parametrize("data", ["beta 1,000", "gamma 12,050", "normal A=1,000 B=2,000", "beta 10.000/20.000"])
def test_typed_thousands_are_not_split_or_shrunk(bayes, data):
    assert bayes(f"update {data}").refused("write")


def test_any_text_is_a_finite_number_or_is_refused():
    for text in jumbles(PIECES, 5000):
        for read in (numbers.number, numbers.probability, numbers.complement, numbers.whole, numbers.positive):
            with suppress(BayesError):
                assert math.isfinite(read(text, "it")), text
        for decimal in ".,":
            assert not math.isinf(Marks.with_decimal(decimal).read(text) or 0), text


def test_any_text_is_a_distribution_or_is_refused():
    rng = random.Random(2)
    for text in jumbles([*PIECES, *"1,2,3,", "alpha="], 5000):
        with suppress(BayesError):
            spec = parse_distribution(rng.choice(["beta:", "t(", "dirichlet:", "uniform:", ""]) + text)
            assert all(map(math.isfinite, spec.parameters)), text


def test_any_text_is_a_formula_or_is_refused(bayes):
    pieces = [*"xxgg+++-:*.01()|^/`~ ", "log(", "I(", "factor(", "offset(", "scale("]
    table = "y,x,g\n" + "".join(f"{i * i % 7},{i + 1},{'ab'[i % 2]}\n" for i in range(12))
    for text in jumbles(pieces, 150, longest=5):
        outcome = bayes(f"regress 'y ~ {text}' --json", table)
        assert outcome.status in (0, 2), (text, outcome.err)
