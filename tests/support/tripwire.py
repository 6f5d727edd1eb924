"""Run the archive, and strike at its Nth change to the disk: tripwire.py N SIGNAL ARCHIVE ARGUMENTS…

With N of 0 it only counts the changes, and prints that number last on standard error.
"""

import os
import runpy
import signal
import sys

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link", "os.symlink", "subprocess.Popen"}
step, signal_number, count = int(sys.argv[1]), int(sys.argv[2]), 0


def watch(event, arguments):
    global count
    if event in CHANGES or (
        event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull
    ):
        count += 1
        if count == step:
            os.kill(os.getpid(), signal_number)


# A run started in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(watch)
del sys.argv[:3]
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    if not step:
        print(count, file=sys.stderr)
