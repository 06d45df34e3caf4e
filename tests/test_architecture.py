"""Which way imports run, what the core may hold, and which libraries each command may load."""

import ast
import graphlib
from collections import defaultdict

import pytest
from conftest import ROOT


def module_name(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


TREES = {module_name(path): ast.parse(path.read_text()) for path in sorted((ROOT / "bayescli").rglob("*.py"))}


def imports_of(tree):
    """Wherever they stand: in functions and under TYPE_CHECKING too."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "a relative import would escape these tests"
            for alias in node.names:
                submodule = f"{node.module}.{alias.name}"
                yield submodule if submodule in TREES else node.module


IMPORTS = {module: set(imports_of(tree)) for module, tree in TREES.items()}


def is_within(module, packages):
    return any(module == package or module.startswith(f"{package}.") for package in packages)


def ours(*names):
    return [f"bayescli.{name}" for name in names]


def nodes_in(package):
    return [(module, node) for module, tree in TREES.items() if is_within(module, [package]) for node in ast.walk(tree)]


LEAVES = ["errors", "text", "limits", "progress", "messages"]
MAY_IMPORT = {
    "text": [],
    "errors": ["text"],
    "limits": ["errors"],
    "messages": ["text", "errors"],
    "core": LEAVES,
    "core.numerics": LEAVES,
    "core.densities": [*LEAVES, "core.numerics"],
    "core.expressions": [*LEAVES, "core.numerics"],
    "read": [*LEAVES, "core"],
    "saved": [*LEAVES, "core", "read", "result"],
    "render": [*LEAVES, "core", "result", "figure"],
}
"""Beside itself. Only cli may import everything."""
MODELS = ["core.conjugate", "core.diagnosis", "core.experiments", "core.mle", "core.model", "core.regression"]
USERS_OF_LIBRARY = {"typer": ["cli"], "rich": ["cli", "render"], "pyarrow": ["read"], "matplotlib": ["render"]}
NEVER = {"scipy.stats", "scipy.optimize", "pandas", "matplotlib"}


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_imports_run_one_way(layer):
    modules = [module for module in TREES if is_within(module, ours(layer))]
    allowed = ours(layer, *MAY_IMPORT[layer])
    upward = [
        f"{module} imports {imported}"
        for module in modules
        for imported in IMPORTS[module]
        if imported.startswith("bayescli.") and not is_within(imported, allowed)
    ]
    assert modules
    assert not upward


def test_inference_knows_no_model():
    modules = [module for module in TREES if is_within(module, ours("core.inference"))]
    assert not [module for module in modules if any(is_within(name, ours(*MODELS)) for name in IMPORTS[module])]


@pytest.mark.parametrize("library", USERS_OF_LIBRARY)
def test_a_library_stays_in_its_layer(library):
    users = [module for module in TREES if any(is_within(imported, [library]) for imported in IMPORTS[module])]
    assert not [module for module in users if not is_within(module, ours(*USERS_OF_LIBRARY[library]))]


def test_no_import_cycle():
    try:
        graphlib.TopologicalSorter(IMPORTS).prepare()
    except graphlib.CycleError as error:
        pytest.fail(" imports ".join(reversed(error.args[1])))


def test_no_class_name_is_defined_twice():
    homes = defaultdict(list)
    for module, node in nodes_in("bayescli"):
        if isinstance(node, ast.ClassDef):
            homes[node.name.lstrip("_")].append(module)
    assert not {name: modules for name, modules in homes.items() if len(modules) > 1}


def test_the_core_names_no_flag():
    strings = [(module, node) for module, node in nodes_in("bayescli.core") if isinstance(node, ast.Constant)]
    assert not [f"{module}:{node.lineno}" for module, node in strings if "--" in str(node.value)]


def test_the_core_neither_prints_nor_opens_files():
    calls = [(module, node) for module, node in nodes_in("bayescli.core") if isinstance(node, ast.Call)]
    assert not [module for module, call in calls if getattr(call.func, "id", "") in ("print", "open")]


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
