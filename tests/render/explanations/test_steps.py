import re

import pytest
from showcase import COMMANDS


@pytest.mark.parametrize("command", COMMANDS)
def test_the_arithmetic_shown_is_right(bayes, command):
    sums = re.findall(
        r"^ +(?:\S+: )?([-\d.e+*/() ]+[-+*/][-\d.e+*/() ]+) = ([-\d.e+]+)$", bayes(f"{command} --explain").out, re.M
    )
    for arithmetic, answer in sums:
        assert eval(arithmetic) == pytest.approx(float(answer), rel=2e-3)
    assert sums or command.startswith(("summarize", "prior", "regress", "update normal", "predict", "model"))


@pytest.mark.parametrize(
    "command",
    ["update beta 3/10 --null 0.5", "model 'p ~ beta(1, 1); 3 ~ binomial(10, p)' --null p=0.5"],
)
def test_a_bayes_factor_is_one_chance_over_another(bayes, command):
    # Under a uniform prior each of the 11 counts is as likely, and a fair coin gives 3 in 120 of 1,024 ways.
    assert "0.09091 / 0.1172 = 0.7758" in bayes(f"{command} --explain").out


def test_a_comparison_s_bayes_factor_starts_from_each_arm_s_chance(bayes):
    assert f"{1 / 11 / 21:.4g} / " in bayes("compare A=3/10 B=9/20 --null equal --explain").out


def test_a_study_s_weight_rests_on_its_own_error(bayes):
    studies = "study,y,se\na,1,1\nb,6,2\nc,-3,3\nd,4,1.5\n"
    out = bayes("regress 'y ~ 1 + (1|study)' --sigma se --explain", studies).out
    assert re.search(r"study\[c\]: (\S+) / \(\1 \+ 9\)", out)
    assert re.search(r"study\[a\]: (\S+) / \(\1 \+ 1\)", out)


def test_a_weight_from_draws_is_the_normal_model_s(bayes):
    model = "mu ~ normal(0, 50); tau ~ uniform(1.99, 2.01); a[g] ~ normal(mu, tau); y ~ normal(a[g], se)"
    out = bayes(f"model '{model}' --explain --ess 8000", "g,y,se\nx,1,1\ny,6,2\nz,-3,4\n").out
    weights = dict(re.findall(r"a\[(\w)\]: 1 - .* = (\S+)", out))
    assert {label: float(text) for label, text in weights.items()} == pytest.approx({"x": 0.8, "z": 0.2}, abs=0.05)
