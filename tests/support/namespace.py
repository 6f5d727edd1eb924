"""Runs a test where loopback is the only network: the real clients are never started anywhere else."""

import fcntl
import os
import socket
import struct
import subprocess
import sys

import pytest

from support.sandbox import REPOSITORY

_INSIDE = "SINGULAR_TEST_IN_NAMESPACE"
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def unavailable(reason):
    """Skip the test; or fail it in CI, which requires the real clients."""
    if os.environ.get("SINGULAR_TEST_REQUIRE_CLIENTS"):
        pytest.fail(reason)
    pytest.skip(reason)


def require_loopback_only():
    assert os.environ.get(_INSIDE), "mark the test with @in_loopback_namespace"
    assert os.readlink("/proc/self/ns/net") != os.environ[_INSIDE], "still in the machine's own network"


def restart_in_loopback_namespace():
    """Start the running script again in a new network namespace, unless it is already in one."""
    if not os.environ.get(_INSIDE):
        variables = {name: value for name, value in os.environ.items() if name.startswith("SINGULAR_TEST_")}
        variables.update({"PATH": "/usr/bin:/bin", _INSIDE: os.readlink("/proc/self/ns/net")})
        os.execvpe("unshare", ["unshare", "-n" if os.geteuid() == 0 else "-rn", sys.executable, *sys.argv], variables)
    in_loopback_namespace(None)


def in_loopback_namespace(test):
    """Run the whole test, with its fixtures and servers, in a new network namespace.

    The test is in the slow tier, uses the archive, and can be parametrized only through a fixture in `usefixtures`.
    """
    if os.environ.get(_INSIDE):
        require_loopback_only()
        with socket.socket() as control:
            fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
        return test and pytest.mark.archive(test)

    def outside(request, plugin, tmp_path):
        unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
        if sys.platform != "linux" or subprocess.run(["env", *unshare, "true"], capture_output=True).returncode:
            unavailable("this machine cannot make a network namespace (`unshare -rn`, on Linux)")
        variables = {name: value for name, value in os.environ.items() if name.startswith("SINGULAR_TEST_")}
        variables.update(PATH="/usr/bin:/bin", HOME=str(tmp_path), SINGULAR_TEST_PLUGIN=str(plugin))
        variables[_INSIDE] = os.readlink("/proc/self/ns/net")
        options = ["-q", "-p", "no:cacheprovider", "--basetemp", str(tmp_path / "inside")]
        command = [*unshare, sys.executable, "-m", "pytest", *options, request.node.nodeid]
        done = subprocess.run(command, cwd=REPOSITORY, env=variables, capture_output=True, text=True, timeout=900)
        assert done.returncode == 0, done.stdout[-8000:] + done.stderr[-2000:]
        if "1 passed" not in done.stdout:
            unavailable(next(line for line in done.stdout.splitlines() if line.startswith("SKIPPED")))

    outside.__name__ = test.__name__
    return pytest.mark.slow(outside)
