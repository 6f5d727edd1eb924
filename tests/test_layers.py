"""What each package may import. The table is exact, so it can be read as the map of the source."""

import ast
import importlib.util
import re
import sysconfig
from graphlib import TopologicalSorter

import pytest

from support.sandbox import REPOSITORY

PACKAGE = REPOSITORY / "src" / "singular"
# What each package imports besides `system`, from the bottom up. A sub-package counts apart from its parent, and "" is
# the top-level package, which holds the version and the modules that start the program.
IMPORTS = {
    "system": "",
    "config": "",
    "state": "config",
    "skills": "",
    "search": "",
    "search.text": "",
    "search.kinds": "search.text",
    "search.index": "search.text search.kinds",
    "search.rank": "search.text search.kinds search.index",
    "hosts": "config skills",
    "hosts.claude": "config skills hosts",
    "hosts.codex": "config skills hosts",
    "library.project": "config skills search.kinds",
    "library": "config skills search.text search.kinds search.index search.rank hosts hosts.claude library.project",
    "trust": "config skills",
    "remote": "config search.index trust",
    "remote.transport": "config state trust remote",
    "remote.sources": "config state skills trust remote remote.transport",
    "remote.installed": "config skills hosts hosts.claude trust remote",
    "remote.catalogue": (
        "config state skills search.text search.index search.rank library trust remote remote.sources remote.installed"
    ),
    "remote.actions": "config state skills hosts library trust remote remote.sources remote.installed remote.catalogue",
    "lint": "skills search.text trust remote.installed",
    "routing.judge": "state skills search.text search.kinds search.rank",
    "routing": (
        "config state skills search.text search.kinds search.index search.rank hosts hosts.claude library trust remote "
        "remote.installed remote.catalogue remote.actions routing.judge"
    ),
    "serving.invoke": "config skills library",
    "serving": "config state skills search.index search.rank hosts library serving.invoke",
    "setup.splice": "skills",
    "setup.host_files": "config hosts setup.splice",
    "setup": "config state skills hosts hosts.claude library remote remote.transport setup.splice setup.host_files",
    "setup.doctor": (
        "config state skills hosts hosts.claude library remote.transport remote.installed remote.actions routing "
        "serving.invoke setup.splice setup.host_files setup"
    ),
    "commands": "",
    "commands.framework": "config state hosts library trust routing",
    "commands.daily": (
        "config state skills hosts hosts.claude library remote remote.sources remote.installed routing setup "
        "commands.framework"
    ),
    "commands.remote": (
        "config state skills search.rank hosts trust remote remote.sources remote.installed remote.catalogue "
        "remote.actions routing commands.framework"
    ),
    "commands.remote.add": (
        "config hosts trust remote remote.installed remote.actions commands.framework commands.remote"
    ),
    "commands.library": "config skills hosts library trust remote.sources serving commands.framework",
    "commands.authors": "config state skills hosts.claude library.project library lint routing commands.framework",
    "commands.steering": "config state skills search.text library routing commands.framework",
    "commands.setup": "config hosts hosts.claude library setup.host_files setup setup.doctor commands.framework",
    "hooks": (
        "config state skills hosts library.project library remote remote.installed remote.catalogue remote.actions "
        "routing serving commands.framework commands.daily"
    ),
    "cli": "config commands.framework",
    "mcp": "config skills hosts library serving commands.framework",
    "": "state",
}
OTHER_SYSTEMS = {"msvcrt", "_winapi", "tomllib"}
MOST_MODULES = 15


def imports_of(path):
    """Every name that a file imports, those for type checking and those inside functions included."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def file_of(name):
    """The file of ours that defines a dotted name."""
    place = PACKAGE.parent.joinpath(*name.split("."))
    files = (place.with_suffix(".py"), place / "__init__.py")
    return next(filter(SOURCES.__contains__, files), None) or file_of(name.rpartition(".")[0])


def package_of(path):
    return ".".join(path.parent.relative_to(PACKAGE).parts)


SOURCES = {path: set(imports_of(path)) for path in PACKAGE.rglob("*.py")}
GRAPH = {path: {file_of(n) for n in names if n.startswith("singular.")} for path, names in SOURCES.items()}


def test_every_package_is_in_the_table():
    assert {package_of(path) for path in SOURCES} == set(IMPORTS)


@pytest.mark.parametrize("package", IMPORTS)
def test_a_package_imports_what_the_table_says(package):
    used = {package_of(target) for path in GRAPH if package_of(path) == package for target in GRAPH[path]}
    assert used - {package, "", "system"} == set(IMPORTS[package].split())


def test_the_table_has_no_cycle():
    order = list(IMPORTS)
    assert all(order.index(used) < order.index(package) for package in order for used in IMPORTS[package].split())


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(GRAPH).static_order())) == len(SOURCES)


def test_a_folder_shows_its_parts_at_a_glance():
    for folder in {path.parent for path in SOURCES}:
        assert sum(path.parent == folder and path.stem != "__init__" for path in SOURCES) <= MOST_MODULES, folder


def test_the_diagram_draws_only_real_imports():
    page = (REPOSITORY / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^ +([\w &]+) --> ([\w &]+)$", page, re.MULTILINE)
    drawn = {(user, used) for users, all_used in rows for user in users.split(" & ") for used in all_used.split(" & ")}
    top = {path: package_of(path).partition(".")[0] for path in SOURCES}
    assert drawn <= {(top[path], top[target]) for path in GRAPH for target in GRAPH[path]}
    assert {name for pair in drawn for name in pair} == set(top.values()) - {""}


def test_only_the_standard_library_is_imported():
    for name in {name.split(".")[0] for names in SOURCES.values() for name in names} - {"singular", *OTHER_SYSTEMS}:
        spec = importlib.util.find_spec(name)
        assert spec, name
        origin = spec.origin or "built-in"
        assert "-packages" not in origin and not origin.startswith(sysconfig.get_path("purelib")), name


def test_trust_does_no_input_or_output():
    used = {name.split(".")[0] for path in SOURCES if package_of(path) == "trust" for name in SOURCES[path]}
    assert not used & {"os", "io", "socket", "subprocess", "shutil", "pathlib", "tempfile"}
