"""How the package is put together."""

import ast
import inspect
import re
from importlib.metadata import version
from pathlib import Path

import pytest
from processes import python

import fastcluster_metrics as fcm
from fastcluster_metrics._cli.arguments import new_parser

ROOT = Path(fcm.__file__).parent
LAYERS = [
    {"_arrays", "_display", "_messages"},
    {"_errors"},
    {"_files"},
    {"_kernels"},
    {"_context"},
    {"_labels"},
    {"_counting"},
    {"_table"},
    {"_covers", "_metrics", "_validity"},
    {"_registry"},
    {"_results"},
    {"_io"},
    {"_scoring"},
    {"_inference"},
    {"_api"},
    {"__init__"},
    {"plot"},
    {"_cli"},
    {"__main__"},
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names}


def imported_parts(path):
    """The top-level parts of the package that a file imports, wherever in it."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None) or ""
            parents = path.relative_to(ROOT.parent).parts[: -getattr(node, "level", 0) or 0]
            for alias in node.names:
                package, *parts = filter(None, [*parents, *f"{module}.{alias.name}".split(".")])
                if package == ROOT.name:
                    yield parts[0] if parts and parts[0] in LEVELS else "__init__"


def test_imports_point_one_way():
    edges = {
        (path.relative_to(ROOT).parts[0].removesuffix(".py"), imported)
        for path in ROOT.rglob("*.py")
        for imported in imported_parts(path)
    }
    assert {("_api", "_table"), ("plot", "_api"), ("_table", "_kernels")} <= edges
    assert not {(own, x) for own, x in edges if own != x and LEVELS[x] >= LEVELS[own]}


def test_the_command_imports_nothing_from_the_engine():
    imported = {part for path in ROOT.glob("_cli/*.py") for part in imported_parts(path)}
    plumbing = {"_display", "_errors", "_files", "_messages", "_registry"}
    assert imported <= {"__init__", "plot", "_api", "_results", "_cli", *plumbing}


def test_only_the_command_spells_its_flags():
    flag = re.compile("|".join(x for x in new_parser()._option_string_actions if x[:2] == "--"))
    outside = [path for path in ROOT.rglob("*.py") if "_cli" not in path.parts]
    assert [path.name for path in outside if flag.search(path.read_text("utf-8"))] == []


def test_importing_loads_no_heavy_library():
    loaded = python("import sys, fastcluster_metrics; print(*sys.modules)")
    assert not {"numba", "scipy", "pandas", "pyarrow"} & set(loaded)


@pytest.mark.parametrize("name", fcm.__all__)
def test_the_source_can_be_shown(name):
    assert name in inspect.getsource(getattr(fcm, name))


def test_the_version():
    assert fcm.__version__ == version("fastcluster-metrics")
