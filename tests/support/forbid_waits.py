"""Runs a script as `python -I -S SCRIPT …` would, but ends it at its first wait: forbid_waits.py REPORT -I -S SCRIPT …

The kind of wait is written to the file REPORT. A wait is a sleep, a call that blocks on a lock, a thread, a child or a
descriptor, or a second try at a lock that was busy.
"""

import fcntl
import os
import runpy
import select
import sys
import threading
import time

report, _, _, *sys.argv = sys.argv[1:]
flock, waitpid = fcntl.flock, os.waitpid


def fail(wait):
    with open(report, "a") as file:
        print(wait, file=file)
    os._exit(1)


def flock_once(descriptor, operation):
    if not operation & (fcntl.LOCK_NB | fcntl.LOCK_UN):
        fail("a blocking flock")
    try:
        flock(descriptor, operation)
    except BlockingIOError:
        # The mark is the descriptor's position, so a lock that is opened anew starts without it.
        if os.lseek(descriptor, 1, os.SEEK_CUR) > 1:
            fail("a second try at a busy lock")
        raise


fcntl.flock = flock_once
os.waitpid = lambda child, options: waitpid(child, options) if options & os.WNOHANG else fail("waitpid")
for owner, name in ((time, "sleep"), (select, "select"), (threading.Condition, "wait"), (threading.Thread, "join")):
    setattr(owner, name, lambda *arguments, name=name, **options: fail(name))
runpy.run_path(sys.argv[0], run_name="__main__")
