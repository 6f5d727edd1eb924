"""`singular job NAME CWD …`: the detached work that hooks start. Each job is single-flight and bounded in time.

Loads run side by side, each under its own name: `load-KEY`.
"""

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


def _index(context: Context, arguments: list[str]) -> None:
    library = Library(context, routing_host(arguments[0] if arguments else DEFAULT_HOST))
    library.refresh(verify=True)
    # A change made meanwhile could start no second job.
    if not library.is_current():
        library.refresh()


def _catalogue(context: Context, arguments: list[str]) -> None:
    from singular.remote.catalogue.discovery import run

    run(context, arguments)


def _tidy(context: Context, arguments: list[str]) -> None:
    from singular.remote.actions.housekeeping import tidy
    from singular.state.usage_totals import fold_events

    fold_events(context)
    tidy(context)


def _load(context: Context, arguments: list[str]) -> None:
    from singular.remote.actions.load_job import run

    run(context, arguments[0])


# name: (the work, the most seconds that it may take)
JOBS = {"index": (_index, 900), "catalogue": (_catalogue, 300), "tidy": (_tidy, 120), "load": (_load, 600)}


def main(words: list[str]) -> int:
    kind, _, key = words[0].partition("-") if words else ("", "", "")
    if len(words) < 2 or kind not in JOBS or not (key.isalnum() if kind == "load" else kind == words[0]):
        print("singular: `job` is started by the hooks, not by hand", file=sys.stderr)
        return 2
    name, cwd, *arguments = words
    work, seconds = JOBS[kind]
    watchdog = threading.Timer(seconds, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    # A prompt may be waiting for a load.
    if sys.platform != "win32" and not key:
        os.nice(5)
    context = Context(cwd, in_host=True)
    try:
        # The short wait outlasts a hook's look at this lock.
        with context.lock(f"job-{name}", wait_seconds=0.2):
            work(context, [key] if key else arguments)
        if key:
            # Or two files would stay for every reference ever typed.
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
