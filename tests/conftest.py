import os
import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from support.sandbox import Sandbox, build_plugin
from support.world import world  # noqa: F401

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=150, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def plugin(tmp_path_factory):
    """A plugin folder built from the source as it is now."""
    built = os.environ.get("SINGULAR_TEST_PLUGIN")
    return Path(built) if built else build_plugin(tmp_path_factory.mktemp("plugin"))


@pytest.fixture(scope="session")
def shared_bytecode(tmp_path_factory):
    return tmp_path_factory.mktemp("bytecode")


@pytest.fixture
def bare(tmp_path, plugin):
    """A sandbox whose home is empty."""
    sandbox = Sandbox(tmp_path, plugin)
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
