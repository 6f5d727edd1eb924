import os
import shutil
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.sandbox import Sandbox, build_plugin
from support.world import world  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# The tests of these files and folders are about the archive itself, or about real processes.
_ARCHIVE_TESTS = ("clients", "test_launcher.py", "test_faults.py", "test_packaging.py")
_ARCHIVE_NAMES = ("test_a_python_that_the_project_chose_is_not_remembered",)


def pytest_addoption(parser):
    parser.addoption("--archive", action="store_true", help="start the built archive for every command and hook")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if set(item.nodeid.partition("::")[0].split("/")) & set(_ARCHIVE_TESTS) or item.name in _ARCHIVE_NAMES:
            item.add_marker("archive")


def _uses_archive(item):
    chosen = item.config.getoption("archive") or os.environ.get("SINGULAR_TEST_PYTHON")
    return bool(chosen or item.get_closest_marker("archive"))


@pytest.fixture(scope="session", autouse=True)
def loopback_only():
    """Singular runs in this process, so this process uses no proxy and looks up no other machine."""
    look_up = socket.getaddrinfo

    def look_up_loopback(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost", "::1"):
            raise socket.gaierror(socket.EAI_NONAME, f"tests do not reach {host}")
        return look_up(host, *arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(socket, "getaddrinfo", look_up_loopback)
        for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
            patch.delenv(name)
        yield


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """A plugin folder built from the source as it is now."""
    built = os.environ.get("SINGULAR_TEST_PLUGIN")
    return Path(built) if built else build_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture(scope="session")
def shared_bytecode(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture
def bare(request, tmp_path, plugin):
    """A sandbox whose home is empty."""
    sandbox = Sandbox(tmp_path, plugin, in_process=not _uses_archive(request.node))
    yield sandbox
    sandbox.close()


@pytest.fixture
def box(bare, shared_bytecode):
    """A sandbox that starts with the bytecode of earlier tests, which only makes it quicker."""
    runtime = bare.state / "runtime"
    shutil.copytree(shared_bytecode, runtime)
    yield bare
    for path in runtime.glob(f"{bare.archive.stat().st_ino:x}-*") if runtime.is_dir() else ():
        kept = shared_bytecode / path.name
        if not kept.exists() or path.stat().st_size > kept.stat().st_size:
            shutil.copy(path, kept)
