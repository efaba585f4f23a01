"""The shape of the package: its layers, the SQL that it calls, and what a base install needs."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib.metadata import metadata
from pathlib import Path

import pgir
from pgir.extras import EXTRAS

PACKAGE = Path(pgir.__file__).parent
# Each part imports only from itself and from those after it.
LAYERS = [
    *["__main__", "cli", "labs", "integrations", "__init__", "asynchronous", "database", "index"],
    *["evaluation", "vectors", "loading", "demo", "sa", "autogenerate", "install", "server"],
    *["client", "encoders", "extras", "errors"],
]
MODULES = {
    ".".join(("pgir", *path.relative_to(PACKAGE).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): path
    for path in PACKAGE.rglob("*.py")
}


def imports(path):
    """Also those inside functions, and those for type checking."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name in MODULES)
        elif isinstance(node, ast.ImportFrom) and node.module in MODULES:
            named = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in named)


def layer(module):
    return LAYERS.index(f"{module}.__init__".split(".")[1])


def test_no_module_imports_from_a_layer_above():
    pairs = [(module, other) for module, path in MODULES.items() for other in imports(path)]
    assert len(pairs) > 100
    assert [(module, other) for module, other in pairs if layer(other) < layer(module)] == []


def test_no_imports_form_a_circle():
    graph = {module: set(imports(path)) for module, path in MODULES.items()}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)


def test_only_the_installer_calls_private_sql():
    private = re.compile(r"\bpgir\._[a-z]\w*|\}\._[a-z]\w*\(")
    found = {
        (module, name)
        for module, path in MODULES.items()
        if not module.startswith("pgir.install")
        for name in private.findall(path.read_text(encoding="utf-8"))
    }
    assert found == set()


def test_every_extra_has_its_message():
    assert set(metadata("pgir").get_all("Provides-Extra")) == set(EXTRAS)


def test_the_base_install_loads_and_searches_and_names_a_missing_extra(make_database, tmp_path):
    absent = [module for _, modules in EXTRAS.values() for module in modules] + ["pandas"]
    program = f"""
from importlib.machinery import PathFinder
find = PathFinder.find_spec
PathFinder.find_spec = lambda name, *more: None if name in {absent} else find(name, *more)
import pgir.sa, pgir.cli
pgir.cli.main()
"""
    dsn = make_database("ENCODING 'UTF8'", install=False)
    articles = Path(__file__).parents[2] / "examples" / "articles"

    def run(*arguments):
        command = [sys.executable, "-c", program, "--dsn", dsn, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        return done.stdout + done.stderr

    assert "Loaded 12 documents" in run("load", "articles", articles)
    assert "Vitamin D and bone density" in run("search", "articles", "vitamin")
    assert re.fullmatch(
        r"Error: evaluation needs \w+, which is not installed\nHint: .*'\.\[eval\]'\n",
        run("eval", "articles", "--queries", articles, "--qrels", articles),
    )
