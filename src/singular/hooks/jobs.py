"""`singular job NAME CWD …`: the detached work that hooks start. Each job is single-flight and bounded in time."""

from __future__ import annotations

import os
import sys
import threading

from singular.routing.library import Library
from singular.state.context import Context
from singular.state.errors import SingularError
from singular.state.files import LockBusyError
from singular.state.log import crash_report


def _index(context: Context, arguments: list[str]) -> None:
    library = Library(context, host=arguments[0] if arguments else "claude")
    library.refresh_thoroughly()
    # A change made meanwhile could start no second job.
    if not library.is_current():
        library.refresh()


def _catalogue(context: Context, arguments: list[str]) -> None:
    from singular.remote.catalogue_job import run

    run(context, arguments)


def _tidy(context: Context, arguments: list[str]) -> None:
    from singular.remote.housekeeping import tidy
    from singular.state.housekeeping import tidy_state

    tidy_state(context)
    tidy(context)


# name: (the work, the most seconds that it may take)
JOBS = {"index": (_index, 900), "catalogue": (_catalogue, 300), "tidy": (_tidy, 120)}


def main(words: list[str]) -> int:
    if len(words) < 2 or words[0] not in JOBS:
        print("singular: `job` is started by the hooks, not by hand", file=sys.stderr)
        return 2
    name, cwd, *arguments = words
    work, seconds = JOBS[name]
    watchdog = threading.Timer(seconds, os._exit, [1])
    watchdog.daemon = True
    watchdog.start()
    if sys.platform != "win32":
        os.nice(5)
    context = Context(cwd, in_host=True)
    try:
        # The short wait outlasts a hook's look at this lock.
        with context.lock(f"job-{name}", wait_seconds=0.2):
            work(context, arguments)
    except LockBusyError:
        pass
    except (SingularError, OSError) as error:
        context.log("warn", f"job {name} failed", error=str(error))
        return 1
    except Exception as error:
        context.log("error", f"job {name} crashed", **crash_report(error))
        return 1
    return 0
