"""Runs the archive and injects a fault just before one of its steps. `run_with_fault` in faults.py starts this script.

A step is a change to the disk, or the start of a program. The last line on standard error says how many were reached.
"""

import errno
import os
import runpy
import signal
import sys

CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.chmod", "os.link", "os.symlink", "subprocess.Popen"}
fault, step, counted, exchange, *sys.argv = sys.argv[1:]
reached = 0


def is_step(event, arguments):
    if counted == "all":
        is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR) and arguments[0] != os.devnull
        return is_write or event in CHANGES
    if event == "os.rename":
        # Saving bytecode is left out, and of the files staged for a new plugin folder, only the archive counts.
        target = str(arguments[1])
        return "/runtime/" not in target and ("plugin.work/" not in target or target.endswith(".pyz"))
    return event == "subprocess.Popen"


def report():
    os.write(2, f"\nsteps: {reached}\n".encode())


def watch(event, arguments):
    global reached
    if event == "ctypes.dlsym" and "renam" in str(arguments[1]) and exchange == "False":
        raise AttributeError
    if is_step(event, arguments):
        reached += 1
        if reached != int(step):
            return
        if fault == "full disk":
            raise OSError(errno.ENOSPC, "No space left on device")
        report()
        os.kill(os.getpid(), {"kill": signal.SIGKILL, "interrupt": signal.SIGINT}[fault])


# A run started in the background inherits an ignored SIGINT.
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(watch)
try:
    runpy.run_path(sys.argv[0], run_name="__main__")
finally:
    report()
