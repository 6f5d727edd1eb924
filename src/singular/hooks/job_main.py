"""`singular job NAME CWD …`: the detached work that hooks start. Each job is single-flight and bounded in time."""

from __future__ import annotations

import os
import sys
import threading

from singular.config.context import Context
from singular.config.host_table import DEFAULT_HOST
from singular.hosts import routing_host
from singular.library.library import Library
from singular.system.errors import SingularError
from singular.system.files import LockBusyError, remove_file
from singular.system.log import crash_report
from singular.system.priority import yield_to_user

# The most seconds that each may take. Loads run side by side, each as `load-KEY`.
JOB_SECONDS = {"index": 900, "catalogue": 300, "tidy": 120, "load": 600}


def main(words: list[str]) -> int:
    kind, dash, key = words[0].partition("-") if words else ("", "", "")
    if len(words) < 2 or kind not in JOB_SECONDS or not (key.isalnum() if kind == "load" else not dash):
        print("singular: `job` is started by the hooks, not by hand", file=sys.stderr)
        return 2
    name, cwd, *arguments = words
    watchdog = threading.Timer(JOB_SECONDS[kind], os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    # A prompt may be waiting for a load.
    if kind != "load":
        yield_to_user()
    context = Context(cwd, in_host=True)
    try:
        # A hook holds this lock for a moment, to see whether the job is running.
        with context.lock(f"job-{name}", wait_seconds=0.2):
            _work(context, kind, key, arguments)
        if key:
            # Otherwise two files would stay for every reference ever typed.
            remove_file(context.environment.cache_path("jobs", name))
            remove_file(context.environment.state_path("locks", f"job-{name}"))
    except LockBusyError:
        pass
    except (SingularError, OSError) as error:
        context.log("warn", f"job {name} failed", error=str(error))
        return 1
    except Exception as error:
        context.log("error", f"job {name} crashed", **crash_report(error))
        return 1
    return 0


def _work(context: Context, kind: str, key: str, arguments: list[str]) -> None:
    if kind == "index":
        library = Library(context, routing_host(arguments[0] if arguments else DEFAULT_HOST))
        library.refresh(verify=True)
        # A change made meanwhile could start no second job.
        if not library.is_current():
            library.refresh()
    elif kind == "catalogue":
        from singular.remote.catalogue import discovery

        discovery.run(context, arguments)
    elif kind == "tidy":
        from singular.remote.actions import housekeeping

        housekeeping.run(context)
    else:
        from singular.remote.actions import hook_loads

        hook_loads.run(context, key)
