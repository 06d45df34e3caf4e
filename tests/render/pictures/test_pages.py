import pytest
from showcase import COMMANDS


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


def test_a_spike_fills_the_plot(bayes):
    lines = bayes("update beta 3/10000000 --plot").out.splitlines()
    base = next(number for number, line in enumerate(lines) if "┬" in line)
    assert lines[base - 3].count("░") > 20
    assert "e-07" in lines[base + 1]


def test_a_figure_without_matplotlib_says_how_to_get_it(bayes, monkeypatch):
    monkeypatch.setattr("bayescli.render.pictures.file.page.find_spec", lambda name: None)
    assert bayes("update beta 3/10 --plot-file p.png").refused("[plot]")


def test_the_verdict_stays_last(bayes):
    plain, full = (bayes(f"compare A=5/100 B=9/100 {flags}").out for flags in ("", "--explain --plot"))
    assert len(full) > len(plain)
    assert full.split("\n\n")[-1] == plain.split("\n\n")[-1]


def test_an_ascii_terminal_gets_only_ascii_strokes(shell):
    out = shell("bayes update beta a=3/10 b=9/12 c=1/30 --prior hierarchical --plot", PYTHONIOENCODING="ascii").out
    assert "observed" in out
    assert "\\u" not in out
