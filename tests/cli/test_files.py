"""An output file is never an input, and is replaced whole or not at all."""

import os

import pytest

DATA = "ok\n1\n0\n0\n"


@pytest.mark.parametrize(
    "script",
    [
        "bayes update beta d.csv --draws-file ./d.csv",
        "ln -s d.csv link.svg; bayes update beta d.csv --plot-file link.svg",
        "ln d.csv hard; bayes update beta d.csv --draws-file hard",
        "bayes update beta --draws-file d.csv < d.csv",
        "bayes update beta 3/10 --draws-file d.csv >> d.csv",
        "bayes update beta 3/10 --prior s.json --draws-file s.json",
        "bayes update beta 3/10 --prior s.json --state s.json",
        "bayes update beta 3/10 --state s.json --draws-file s.json",
        "bayes update beta 3/10 --state s.json --json >> s.json",
        "bayes update beta 3/10 --plot-file new.svg --draws-file ./new.svg",
        "bayes summarize s.json --draws-file s.json",
        "bayes update beta . --draws-file new.csv",
        "mkdir parts; ln -s ../d.csv parts/p; bayes update beta parts --draws-file d.csv",
    ],
)
def test_an_input_is_not_overwritten(bayes, shell, tmp_path, script):
    (tmp_path / "d.csv").write_text(DATA)
    bayes("update beta 1/2 --state s.json")
    state = (tmp_path / "s.json").read_text()
    assert shell(script).refused("would overwrite")
    assert ((tmp_path / "d.csv").read_text(), (tmp_path / "s.json").read_text()) == (DATA, state)


@pytest.mark.parametrize("flags", ["--draws-file old.svg", "--plot-file old.svg"])
def test_a_failed_write_leaves_the_old_file_and_no_fragment(shell, tmp_path, flags):
    (tmp_path / "old.svg").write_text("old")
    # Under this limit Python would cache a module's bytecode cut short, and never load it again.
    outcome = shell(f"ulimit -f 4; bayes update beta 3/10 {flags}", PYTHONDONTWRITEBYTECODE="1")
    assert outcome.refused("old.svg", "unchanged")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("old.svg", "old")]


def test_one_refusal_keeps_every_file_unwritten(bayes, tmp_path):
    assert bayes("update beta 3/10 --state s.json --plot-file p.svg --draws-file no/d.csv").refused("no/d.csv")
    assert bayes("diagnose --prior 1% --lr 8 --plot-file p.svg --draws-file d.csv").refused("no joint draws")
    assert os.listdir(tmp_path) == [".stdin"]


def test_a_replaced_file_keeps_its_link_and_its_mode(bayes, tmp_path):
    (tmp_path / "real.csv").touch(mode=0o600)
    (tmp_path / "link.csv").symlink_to("real.csv")
    assert bayes("update beta 3/10 --draws-file link.csv").status == 0
    assert (tmp_path / "real.csv").read_text().startswith("chain,theta\n")
    assert (tmp_path / "real.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("end", ["| head -n 1", "> out; head -n 1 out"])
def test_draws_may_go_to_standard_output(shell, end):
    assert shell(f"bayes update beta 3/10 -q --draws-file /dev/stdout {end}") == (0, "chain,theta\n", "")
