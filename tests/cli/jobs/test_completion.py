"""The scripts in completions/ are current, and work in the shells that are installed."""

import shutil

import pytest
from conftest import ROOT

FILES = {"bash": "bayes.bash", "zsh": "_bayes", "fish": "bayes.fish"}
CASES = [
    ("bayes upd", "update"),
    ("bayes update d", "dirichlet"),
    ("bayes update beta --inte", "--interval"),
    ("bayes update beta --interval h", "hdi"),
    ("bayes regress --prior hors", "horseshoe"),
    ("bayes mle wei", "weibull"),
    ("bayes summarize dra", "draws.csv"),
]


@pytest.mark.parametrize("name", FILES)
def test_scripts_are_not_stale(bayes, name):
    kept = (ROOT / "completions" / FILES[name]).read_text()
    assert bayes(f"completion {name}").out == kept, "run `python docs/generate.py`"


@pytest.mark.parametrize(("line", "word"), CASES)
def test_bash(shell, line, word):
    script = f"""touch draws.csv; source {ROOT}/completions/bayes.bash
        COMP_WORDS=({line}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _bayes; echo "${{COMPREPLY[@]}}" """
    assert shell(script).out.split() == [word]


@pytest.mark.skipif(not shutil.which("fish"), reason="fish is not installed")
@pytest.mark.parametrize(("line", "word"), CASES)
def test_fish(shell, line, word):
    offered = shell(f"touch draws.csv; fish -N -c 'source {ROOT}/completions/bayes.fish; complete -C \"{line}\"'").out
    assert offered.split()[0] == word


@pytest.mark.skipif(not shutil.which("zsh"), reason="zsh is not installed")
@pytest.mark.parametrize(("line", "word"), CASES)
def test_zsh(shell, tmp_path, line, word):
    """zsh completes only in a terminal, so type the line into one, and have `bayes` echo what it became."""
    (tmp_path / "type.zsh").write_text(f"""
        zmodload zsh/zpty
        zpty inner zsh -f
        zpty -w inner 'fpath=({ROOT}/completions $fpath); autoload -U compinit; compinit -u -D'
        zpty -w inner 'bayes() {{ echo "$*" > typed; exit }}; echo RE""ADY'
        zpty -r inner seen '*READY*'
        zpty -w inner $'{line}\\t'
        zpty -r inner > /dev/null
    """)
    assert word in shell("touch draws.csv; TERM=xterm timeout 20 zsh -f type.zsh; cat typed").out
