"""Help, explanations and pictures, for every command."""

import re

import pytest
from conftest import ROOT

from bayescli.cli.tree import TREE

EXAMPLES = ROOT / "examples"
COMMANDS = [
    "diagnose --prior 1% --sens 90% --spec 91%",
    "diagnose a=1:0.2 b=3:0.1",
    "mle 3/10",
    "mle weibull 1 2 4 9",
    "mle auto 1 2 4 9",
    "update beta 3/10000000",
    "update beta 0/0 --prior jeffreys --interval hdi",
    "update beta 1/4 2/6 3/3 --steps",
    "update dirichlet a=3 b=1",
    "update gamma 12/3.5",
    "update normal 1 2 4 7",
    "summarize laplace:0,0.2 cauchy:0,5",
    "compare A=5/100 B=9/100",
    "predict beta:8,12 --trials 20",
    "prior gamma --between 2,10",
    f"regress 'score ~ hours + (1|school)' {EXAMPLES}/pupils.csv",
    f"regress 'price ~ .' {EXAMPLES}/flats.csv --sigma 20 --prior laplace:0,1 --map-only",
]


@pytest.mark.parametrize("path", ["", *TREE])
def test_help_opens_with_examples(bayes, path):
    assert bayes(f"{path} --help").out.split("\n\n")[1].startswith("Examples:\n  ")


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_explains_and_plots(bayes, command, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "60")
    result = bayes(f"{command} --json --explain --plot --plot-file figure.svg")
    explanation, _, picture = result.err.partition("\n\n")
    assert result.json["rows"]
    assert explanation.startswith("\n1. ")
    assert "┬" in picture
    assert max(len(line) for line in picture.splitlines() if not line.startswith("warning")) <= 60
    assert "<svg" in (tmp_path / "figure.svg").read_text()


@pytest.mark.parametrize("command", COMMANDS)
def test_the_arithmetic_shown_is_right(bayes, command):
    sums = re.findall(
        r"^ +(?:\S+: )?([-\d.e+*/() ]+[-+*/][-\d.e+*/() ]+) = ([-\d.e+]+)$", bayes(f"{command} --explain").out, re.M
    )
    for arithmetic, answer in sums:
        assert eval(arithmetic) == pytest.approx(float(answer), rel=2e-3)
    assert sums or command.startswith(("summarize", "prior", "regress", "update normal", "predict"))


def test_a_spike_fills_the_plot(bayes):
    lines = bayes("update beta 3/10000000 --plot").out.splitlines()
    base = next(number for number, line in enumerate(lines) if "┬" in line)
    assert lines[base - 3].count("░") > 20
    assert "e-07" in lines[base + 1]


def test_a_figure_without_matplotlib_says_how_to_get_it(bayes, monkeypatch):
    monkeypatch.setattr("bayescli.render.pictures.file.find_spec", lambda name: None)
    assert bayes("update beta 3/10 --plot-file p.png").refused("[plot]")


def test_a_mistyped_choice_gets_a_suggestion(bayes):
    assert bayes("regress 'y ~ x' --family binomal").refused("did you mean 'binomial'")
