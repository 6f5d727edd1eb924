"""An /etc that only this process and its children can see, for what an administrator would put there."""

import ctypes
import os
import subprocess
from pathlib import Path

from support.namespace import require_loopback_only, unavailable

_CLONE_NEWNS = 0x20000


def private_etc(scratch):
    """Lay a private overlay on /etc. Call it first, in a test marked @in_loopback_namespace."""
    require_loopback_only()
    shared = os.readlink("/proc/thread-self/ns/mnt")
    if ctypes.CDLL(None).unshare(_CLONE_NEWNS):
        unavailable("this machine cannot make a mount namespace")
    assert os.readlink("/proc/thread-self/ns/mnt") != shared
    _mount("--make-rprivate", "/")
    scratch.mkdir()
    _mount("-t", "tmpfs", "tmpfs", scratch)
    for name in ("upper", "work"):
        (scratch / name).mkdir()
    _mount("-t", "overlay", "overlay", "-o", f"lowerdir=/etc,upperdir={scratch}/upper,workdir={scratch}/work", "/etc")
    return Path("/etc")


def _mount(*words):
    done = subprocess.run(["mount", *words], capture_output=True, text=True)
    if done.returncode:
        unavailable(f"this machine cannot lay an overlay on /etc: {done.stderr.strip()}")
