"""What statements mean, what is refused, and that nothing ends in a bug."""

import random
import shlex

import pytest
from models import table

DATA = table(x=[1, 2, 3, 4], y=[2, 4, 7, 7], weight=[5, 6, 5, 8], g=list("aabb"), u=[1, 1, 2, 2])


@pytest.mark.parametrize(
    ("model", "words", "marked"),
    [
        ("slope ~ normal(0, 1); y ~ normal(slop * x, 1)", "did you mean 'slope'", "slop"),
        ("b ~ normal(0, 1); yy ~ normal(b * x, 1)", "'y' is meant", "yy"),
        ("b ~ normal(0, 1); Y ~ normal(b, 1)", "'y' is meant", "Y"),
        ("b ~ normal(0, 1); y ~ normal(b, 1); wieght ~ normal(b, 1)", "'weight' is meant", "wieght"),
        ("Weight ~ normal(0, 1); y ~ normal(Weight, 1)", "'weight' is meant", "Weight"),
        ("b ~ normal(0, 1); y ~ normal(b, 1); other ~ normal(b * x, 1)", "depends on x", "other"),
        ("b ~ normal(0, 1); y ~ normal(b, 1); m ~ normal(0, 1); wt ~ normal(m, 1)", "no data bear on it", "wt"),
        ("r ~ gamma(1, 1); y ~ exponential(r, censored=u)", "line 4: censored= needs 0 or 1", "censored"),
        ("x ~ normal(0, 1); y ~ normal(x, 1)", "needs another name", "x"),
        ("b ~ normal(0, 1); x = 2 * b; y ~ normal(b, 1)", "is a column", "x"),
        ("b ~ normal(0, 1); b ~ normal(1, 1); y ~ normal(b, 1)", "twice", "b"),
        ("b ~ normal(0, 1); y ~ normal(b, 1); log(y) ~ normal(b, 1)", "twice", "log(y)"),
        ("a ~ normal(b, 1); b ~ normal(a, 1); y ~ normal(a, 1)", "depends on itself", None),
        ("b ~ normal(0, 1); y ~ normal(b * y, 1)", "lag(y, 1)", "y"),
        ("b ~ normal(0, 1); y ~ normal(b * x, 1); x ~ normal(b * y, 1)", "itself", None),
        ("b ~ normal(0); y ~ normal(b, 1)", "normal(mean, sd) takes 2 parameters, not 1", "normal"),
        ("b ~ dnorm(0, 1); y ~ normal(b, 1)", "did you mean 'normal'", "dnorm"),
        ("b ~ normal(0, 1); y ~ normal(inv_logit(b), 1)", "did you mean 'expit'", "inv_logit"),
        ("b ~ normal(0, 1); y ~ normal(2b, 1)", "2 * x", "2"),
        ("b ~ normal(0, 1); y ~ normal(b * (1 < x < 3), 1)", "do not chain", None),
        ("b ~ normal(0, 1); y - b ~ normal(0, 1)", "move it to the right", "b"),
        ("b ~ normal(0, -1); y ~ normal(b, 1)", "sd of normal must be above 0, not -1", "normal"),
        ("b ~ normal(0, 1); y ~ normal(b, x - 2)", "line 2: the sd", "normal"),
        ("b ~ normal(0, 1); y ~ normal(b * log(x - 2), 1)", "line 2", None),
        ("p ~ beta(1, 1); y ~ binomial(weight, p)", "line 4: y is 7", "y"),
        ("p ~ beta(1, 1); n ~ normal(9, 1); y ~ binomial(n, p)", "continuous", "n"),
        ("top ~ uniform(0, 5); y ~ uniform(0, top)", "its prior rules out", "top"),
        ("a[g] ~ normal(x, 1); y ~ normal(a[g], 1)", "line 3: x must be the same in every row of each g", "x"),
        ('a[g] ~ normal(0, 1); y ~ normal(a[g], 1); d = a["A"]', "did you mean 'a'", None),
        ('b ~ normal(0, 1); y ~ normal(b * (g == "c"), 1)', "no label 'c'", "c"),
        ("z[row] ~ bernoulli(0.5); y ~ normal(z[row], 1)", "mixture", None),
        ("b ~ normal(0, 1); y ~ normal(b, 1); d = log(b - 4)", "d is undefined", "d"),
        ("n ~ integer(1, 1e9); y ~ integer(1, n)", "limit", "n"),
        ("b ~ normal(0, 1); y ~ normal(b, 1); d = __import__('os')", "no function", "__import__"),
        ("y ~ x + weight", "bayes regress", "x"),
    ],
)
def test_an_error_names_its_cause_and_points_at_it(bayes, model, words, marked):
    outcome = bayes(f"model {shlex.quote(model)}", DATA)
    assert outcome.refused(words)
    quoted, marks = outcome.err.splitlines()[-2:]
    assert quoted.strip() in model
    assert marked in (None, quoted[marks.index("^") : len(marks)])


@pytest.mark.parametrize(
    "model",
    [
        ";".join(f"a{number} ~ normal(0, 1)" for number in range(501)),
        "a ~ normal(0, 1); b = " + "(" * 99 + "a" + ")" * 99,
        "a ~ normal(0, 1); b = a" + " + a" * 999,
        "a0 ~ normal(0, 1);" + ";".join(f"a{number + 1} ~ normal(a{number}, 1)" for number in range(400)),
        "a0 ~ normal(0, 1);" + ";".join(f"a{number + 1} = a{number} + a{number}" for number in range(400)),
    ],
    ids=["statements", "brackets", "terms", "priors", "names"],
)
def test_limits(bayes, model):
    assert bayes(f"model '{model}'").refused("limit")


def test_order_comments_and_line_ends_do_not_matter(bayes, tmp_path):
    (tmp_path / "m.bayes").write_text(
        "\ufeff# a; comment\r\ny[row] ~ normal(`the slope` *\r\n  x,\r\n sd = 1)  # more\r\n\r\n"
    )
    spread = bayes("model m.bayes '`the slope` ~ normal(0, 2)' --json", DATA).rows["the slope"]
    assert (spread["mean"], spread["sd"]) == pytest.approx((59 / 30.25, 30.25**-0.5))


def test_labels_and_group_level_predictors(bayes):
    model = 'a[g] ~ normal(3 * u, 1); y ~ normal(a[g] + 2 * (g == "b"), 1); d = a["b"] - a["a"]; total = sum(a[g])'
    rows = bayes(f"model {shlex.quote(model)} --json", DATA).rows
    means = [rows[name]["mean"] for name in ("a[a]", "a[b]", "d", "total")]
    assert means == pytest.approx([3, 16 / 3, 7 / 3, 25 / 3], abs=0.06)


def test_columns_that_index_one_name_share_their_labels(bayes):
    games = table(home=["x", "x", "y"], away=["y", "z", "z"], margin=[1, 4, 3])
    rows = bayes("model 'a[home] ~ normal(0, 1); margin ~ normal(a[home] - a[away], 1)' --json", games).rows
    assert [rows[f"a[{team}]"]["mean"] for team in "xyz"] == pytest.approx([1.25, 0.5, -1.75], abs=0.06)


def _expression(draw, depth):
    if not depth or draw.random() < 0.35:
        return draw.choice(["a", "b", "a", "b", "c[g]", "x", "u", "1", "0", "2.5", "-3", "1e300", "row", "[1,2]"])
    inner = [_expression(draw, depth - 1) for _ in range(3)]
    forms = ["{} + {}", "{} * {}", "{} / {}", "({})^({})", "exp({})", "log({})", "expit({})", "({}) > ({})"]
    return draw.choice([*forms, "mean({})", "lag({}, 1)", "if({}, {}, {})", "abs({})"]).format(*inner)


def _law(draw, depth):
    forms = ["normal({}, 1)", "normal(0, {})", "poisson({})", "gamma(2, {})", "uniform(0, {})", "binomial(9, {})"]
    forms += [
        "t(3, {}, 1, lower=0)",
        "mixture(0.5, point(2), normal({}, 3))",
        "integer(0, {})",
        "weibull(2, {}, censored=x > 3)",
    ]
    return draw.choice(forms).format(_expression(draw, depth))


def generated_model(seed):
    draw = random.Random(seed)
    priors = ["normal(0, 2)", "halfcauchy(1)", "beta(2, 2)", "integer(0, 9)", "flat()", "poisson(3)", "point(1)"]
    statements = [f"a ~ {draw.choice(priors)}", f"b ~ {draw.choice([*priors, 'normal(a, 1)'])}", f"y ~ {_law(draw, 2)}"]
    statements += [f"d = {_expression(draw, 2)}"] if draw.random() < 0.4 else []
    text = "; ".join(statements)
    text += "; c[g] ~ normal(0, 1)" if "c[g]" in text else ""
    cut = draw.randrange(len(text))
    return text[:cut] + draw.choice('()[]~=,;`"') + text[cut + 1 :] if draw.random() < 0.15 else text


@pytest.mark.parametrize("seed", range(60))
def test_generated_statements_end_in_a_result_or_a_refusal(bayes, seed):
    outcome = bayes(f"model {shlex.quote(generated_model(seed))} --ess 100 --json", DATA)
    assert outcome.status in (0, 2, 3), outcome.err
    assert bool(outcome.out) == (outcome.status != 2)
