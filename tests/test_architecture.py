"""Which way imports run, and which libraries each command may load."""

import ast

import pytest
from conftest import ROOT

FORBIDDEN = {
    "core": ("bayescli.cli", "bayescli.read", "bayescli.render", "bayescli.result", "typer", "rich", "pyarrow"),
    "read": ("bayescli.cli", "bayescli.render", "typer", "rich"),
    "render": ("bayescli.cli", "bayescli.read", "typer", "pyarrow"),
}
NEVER = {"scipy.stats", "scipy.optimize", "pandas", "matplotlib"}


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports_run_one_way(layer):
    for path in (ROOT / "bayescli" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import | ast.ImportFrom) else []
            if isinstance(node, ast.ImportFrom):
                names = [f"{node.module}.{name}" for name in names]
            assert not [name for name in names if name.startswith(FORBIDDEN[layer])], path
            if layer == "core" and isinstance(node, ast.Call):
                assert getattr(node.func, "id", "") not in ("print", "open"), path


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("bayes --version", {"numpy", "typer", "rich"}),
        ("bayes --help", {"numpy", "rich"}),
        ("bayes regress --help", {"numpy", "rich"}),
        ("bayes diagnose --prior 1% --sens 0.9 --spec 0.9", {"numpy"}),
        ("bayes diagnose a=1:0.5 b=2:0.1 --explain --json", {"numpy", "rich"}),
        ("bayes update beta 3/10 --get mean", {"rich", "pyarrow"}),
        ("bayes compare A=1/9 B=2/9 --json", {"rich", "pyarrow"}),
        ("printf 'x,y\\n1,2\\n2,3\\n4,4\\n' | bayes regress 'y ~ x' --json", {"rich", "pyarrow"}),
        ("(echo g,won; yes a,1 | head -200000) | bayes update beta --by g --json", {"rich"}),
    ],
)
def test_commands_load_only_what_they_use(shell, command, unwanted):
    result = shell(command, PYTHONPROFILEIMPORTTIME="1")
    loaded = {line.rpartition("|")[2].strip() for line in result.err.splitlines()}
    assert result.status == 0
    assert "bayescli.cli.main" in loaded
    assert not loaded & (unwanted | NEVER)
