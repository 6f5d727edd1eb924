"""`singular job NAME CWD …`: the detached work that hooks start. Each job is single-flight and bounded in time."""

from __future__ import annotations

import os
import sys
import threading
from typing import Callable, NamedTuple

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


def _clean_up(context: Context, arguments: list[str]) -> None:
    from singular.remote.actions.housekeeping import run

    run(context)


def _load(context: Context, arguments: list[str]) -> None:
    from singular.remote.actions.load_job import run

    run(context, arguments[0])


class Job(NamedTuple):
    """`seconds` is the most that it may take. A keyed job runs as `NAME-KEY`, and several can run side by side."""

    work: Callable[[Context, list[str]], None]
    seconds: int
    is_keyed: bool = False
    # 0 for a job that a prompt may be waiting for.
    niceness: int = 5


JOBS = {
    "index": Job(_index, 900),
    "catalogue": Job(_catalogue, 300),
    "tidy": Job(_clean_up, 120),
    "load": Job(_load, 600, is_keyed=True, niceness=0),
}


def main(words: list[str]) -> int:
    kind, dash, key = words[0].partition("-") if words else ("", "", "")
    job = JOBS.get(kind)
    if len(words) < 2 or not job or not (key.isalnum() if job.is_keyed else not dash):
        print("singular: `job` is started by the hooks, not by hand", file=sys.stderr)
        return 2
    name, cwd, *arguments = words
    watchdog = threading.Timer(job.seconds, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    if sys.platform != "win32":
        os.nice(job.niceness)
    context = Context(cwd, in_host=True)
    try:
        # A hook holds this lock for a moment, to see whether the job is running.
        with context.lock(f"job-{name}", wait_seconds=0.2):
            job.work(context, [key] if job.is_keyed else arguments)
        if job.is_keyed:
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
