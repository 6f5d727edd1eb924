import gc
import os
import shutil
import signal
import socket
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.sandbox import Sandbox, build_plugin
from support.world import world  # noqa: F401

# How many cases Hypothesis generates for a test.
_EXAMPLES, _QUICK_EXAMPLES = 150, 25
_KEPT_VARIABLES = ("PATH", "HOME", "TMP", "LANG", "CI", "PY", "LD_", "COVERAGE_", "SINGULAR_TEST_", "SYSTEMROOT")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the slow tests, and all generated cases")
    parser.addoption("--archive", action="store_true", help="start the built archive for every command and hook")


def _is_quick(config):
    """Whether only the quick tier runs. Tests that are chosen by path, -k or -m run whatever their tier."""
    are_chosen = config.args_source == config.ArgsSource.ARGS or config.option.keyword or config.option.markexpr
    return not (config.option.slow or are_chosen)


def pytest_configure(config):
    examples = _QUICK_EXAMPLES if _is_quick(config) else _EXAMPLES
    options = {"derandomize": True, "deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
    settings.register_profile("seeded", max_examples=examples, **options)
    settings.load_profile("seeded")
    # A run started in the background inherits an ignored SIGINT, and would pass that on to every command.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    if _is_quick(config):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def pytest_collection_finish():
    gc.freeze()  # Otherwise each full garbage collection would go through all the collected tests.


@pytest.fixture(scope="session", autouse=True)
def loopback_only():
    """Singular runs in this process, so it drops its proxies and most other variables, and looks up no other host."""
    look_up = socket.getaddrinfo

    def look_up_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost", "::1"):
            raise socket.gaierror(socket.EAI_NONAME, f"tests do not reach {host}")
        return look_up(host, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", look_up_loopback)
        for name in [name for name in os.environ if not name.startswith(_KEPT_VARIABLES)]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """A plugin folder built from the source as it is now."""
    built = os.environ.get("SINGULAR_TEST_PLUGIN")
    return Path(built) if built else build_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture(scope="session")
def shared_bytecode(tmp_path_factory):
    """A folder in which tests pass the archive's bytecode on to later ones."""
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture
def bare(tmp_path, plugin):
    """A sandbox whose home is empty, as on a new machine. Its commands and hooks start the archive."""
    with closing(Sandbox(tmp_path, plugin)) as sandbox:
        yield sandbox


@pytest.fixture
def box(request, bare, shared_bytecode):
    """The usual sandbox. Its commands and hooks run in this process, unless the test or the run asks for the archive.

    It starts with the bytecode of earlier tests, which only makes the archive quicker.
    """
    for_all = request.config.option.archive or os.environ.get("SINGULAR_TEST_PYTHON")
    bare.in_process = not (for_all or request.node.get_closest_marker("archive"))
    runtime = bare.state / "runtime"
    # Tests of the archive may damage their copy.
    shutil.copytree(shared_bytecode, runtime, copy_function=os.link if bare.in_process else shutil.copy2)
    yield bare
    for path in runtime.glob(f"{bare.archive.stat().st_ino:x}-*") if runtime.is_dir() else ():
        kept = shared_bytecode / path.name
        if not kept.exists() or path.stat().st_size > kept.stat().st_size:
            shutil.copy(path, kept)
