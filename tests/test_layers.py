"""Imports point down the list of layers, and at nothing outside the standard library."""

import ast
import importlib.util
import sysconfig

import pytest

from support.sandbox import REPOSITORY

PACKAGE = REPOSITORY / "src" / "singular"
DOORS = ["hooks", "cli", "mcp"]
LAYERS = ["commands", "hosts", "serving", "invoke", "remote", "trust", "routing", "skills", "state"]
OTHER_SYSTEMS = {"msvcrt", "_winapi", "tomllib"}


def imports_of(layer):
    for path in (PACKAGE / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_package_is_a_layer():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == {*DOORS, *LAYERS}


@pytest.mark.parametrize("layer", DOORS + LAYERS)
def test_imports_point_down(layer):
    below = LAYERS[LAYERS.index(layer) :] if layer in LAYERS else [layer, *LAYERS]
    used = {name.split(".")[1] for name in imports_of(layer) if name.startswith("singular.")}
    assert used <= {*below, "__version__"}


def test_only_the_standard_library_is_imported():
    for name in {name.split(".")[0] for name in imports_of("")} - {"singular", *OTHER_SYSTEMS}:
        spec = importlib.util.find_spec(name)
        assert spec, name
        origin = spec.origin or "built-in"
        assert "-packages" not in origin and not origin.startswith(sysconfig.get_path("purelib")), name


def test_trust_does_no_input_or_output():
    used = {name.split(".")[0] for name in imports_of("trust")}
    assert not used & {"os", "io", "socket", "subprocess", "shutil", "pathlib", "tempfile"}
