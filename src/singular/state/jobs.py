"""Starting the detached jobs that keep slow work away from prompts."""

from __future__ import annotations

import os
import sys
import time

from singular.config.context import Context
from singular.config.environment import DOUBTED_VARIABLE, Environment
from singular.config.host_table import HOST_VARIABLES
from singular.system.files import LockBusyError, make_directory
from singular.system.program import own_command

_SKILL_PLACES = ("CLAUDE_CODE_PLUGIN_CACHE_DIR", "CLAUDE_CODE_PLUGIN_DIRS", "CLAUDE_CODE_DISABLE_POLICY_SKILLS")
# A relocated Python does not start without these. Git and scripts never get them.
_LIBRARY_PATHS = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")
_FOR_JOBS = (*HOST_VARIABLES, "SINGULAR_MODE", DOUBTED_VARIABLE, *_SKILL_PLACES, *_LIBRARY_PATHS)


def start_job(context: Context, name: str, *arguments: str, pause_seconds: float = 0.0) -> bool:
    """Start the job `name` (see hooks/job_main.py), unless one is running or started less than `pause_seconds` ago."""
    environment = context.environment
    started = environment.cache_path("jobs", name)
    try:
        # A start time in the future counts as old, so that a clock set back stops nothing.
        if pause_seconds and os.path.exists(started) and 0 <= time.time() - os.stat(started).st_mtime < pause_seconds:
            return False
        with context.lock(f"job-{name}", wait_seconds=0):
            make_directory(os.path.dirname(started))
            with open(started, "wb"):
                os.utime(started)
        _detach(environment, ["job", name, environment.cwd, *arguments])
    except (OSError, LockBusyError):
        return False
    return True


def _detach(environment: Environment, arguments: list[str]) -> None:
    import subprocess

    from singular.config.processes import minimal_environment

    variables = {**minimal_environment(environment), **environment.test_overrides}
    variables.update({name: value for name, value in environment.for_children().items() if name in _FOR_JOBS})
    variables.update(CLAUDE_PROJECT_DIR=environment.start_dir, TMPDIR=environment.temporary_root())
    if environment.redirected:
        variables["SINGULAR_HOME"] = environment.state_dir
    flags = 0
    if sys.platform == "win32":
        flags = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP
    null = subprocess.DEVNULL
    subprocess.Popen(
        [*own_command(), *arguments],
        stdin=null,
        stdout=null,
        stderr=null,
        env=variables,
        cwd=os.path.abspath(os.sep),
        start_new_session=True,
        creationflags=flags,
    )
