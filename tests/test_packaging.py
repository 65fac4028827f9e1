import ast
import inspect
import os
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import r3rec

ROOT = Path(__file__).parents[1]
CONFIG = tomllib.loads((ROOT / "pyproject.toml").read_text())
FOLDERS = CONFIG["tool"]["setuptools"]["package-dir"]
MODULES = [path for folder in FOLDERS.values() for path in (ROOT / folder).rglob("*.py")]


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def test_every_library_that_is_imported_is_declared():
    project = CONFIG["project"]
    declared = [*project["dependencies"], *project["optional-dependencies"]["ray"]]
    names = {canonicalize_name(Requirement(own).name) for own in declared}
    libraries = {name for path in MODULES for name in imported_by(path)}
    libraries -= {"r3rec", *sys.stdlib_module_names}
    owners = packages_distributions()
    assert {own for own in libraries if not names & {*map(canonicalize_name, owners[own])}} == set()


def test_every_folder_of_modules_is_in_the_wheel():
    found = {
        ".".join([package, *path.parent.relative_to(ROOT / folder).parts])
        for package, folder in FOLDERS.items()
        for path in (ROOT / folder).rglob("*.py")
    }
    assert found == set(CONFIG["tool"]["setuptools"]["packages"])


def test_public_functions_can_be_inspected():
    """As FastAPI's `Depends` and LangChain's `tool` do. That evaluates their annotations."""
    functions = [
        getattr(member, "__func__", member)
        for name in r3rec.__all__
        for member in vars(getattr(r3rec, name)).values()
    ]
    signatures = {
        own.__name__: inspect.signature(own) for own in filter(inspect.isfunction, functions)
    }
    assert "llm" in signatures["open"].parameters


@pytest.mark.parametrize(("platform", "threads"), [("darwin", "1"), ("linux", "None")])
def test_openmp_has_one_thread_on_a_mac(platform, threads):
    code = f"import os, sys, typing; sys.platform = {platform!r}; import r3rec; "
    code += "print(os.environ.get('OMP_NUM_THREADS'))"
    unset = {name: value for name, value in os.environ.items() if name != "OMP_NUM_THREADS"}
    assert subprocess.check_output([sys.executable, "-c", code], env=unset).split() == [
        threads.encode()
    ]
