"""Runs Singular's entry point inside the test process, which takes a few milliseconds where the archive takes 100.

A run gets what a new process would: its own variables, folder, arguments and streams, and empty caches. It takes itself
for the built archive, so that is what it installs. What has to run beside the test, a detached job or the MCP server,
is a fork of the test process.
"""

import faulthandler
import gc
import importlib
import io
import os
import pkgutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace

import pytest

import singular
from singular import entry
from singular.runtime import ArchiveImporter
from support.sandbox import TIMEOUT_SECONDS

# On macOS, system libraries may crash in a fork that starts no program.
CAN_FORK = sys.platform == "linux"
_Popen, _real_exit = subprocess.Popen, os._exit


class _Exit(BaseException):
    """Raised in place of `os._exit`, with which hooks end."""


class _Input(io.TextIOWrapper):
    def fileno(self):
        # A copy, since a command may close the descriptor that it is given.
        return os.dup(super().fileno())


def run_in_process(command, stdin, variables, cwd, children):
    """Do what `command`, [PYTHON, ARCHIVE, WORDS…], would. The jobs that it starts are added to `children`."""

    def start(words, **options):
        if not CAN_FORK or list(words[:5]) != [command[0], "-I", "-S", command[1], "job"]:
            return _Popen(words, **options)
        children.append(Fork([*command[:2], *words[4:]], options["env"], options["cwd"], detached=True))
        return children[-1]

    def leave(code):
        raise _Exit(code)

    output = io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogateescape")
    errors = io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace")
    with _Input(tempfile.TemporaryFile(), "utf-8", "surrogateescape") as given:
        given.buffer.write(stdin)
        given.seek(0)
        with _as_new_process(command, variables, cwd, (given, output, errors)) as patch:
            patch.setattr(os, "_exit", leave)
            patch.setattr(subprocess, "Popen", start)
            with _time_limit(TIMEOUT_SECONDS):
                code = _call_entry_point()
    return subprocess.CompletedProcess(command, code, output.detach().getvalue(), errors.detach().getvalue())


@contextmanager
def _time_limit(seconds):
    usual = signal.signal(signal.SIGALRM, lambda *_: pytest.fail(f"the command took more than {seconds} s"))
    signal.alarm(seconds)
    try:
        yield
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, usual)


class Fork:
    """A fork of the test process that does what `command` would, with as much of Popen's interface as tests use.

    Its standard input and output are pipes, unless it is `detached`. `stderr` is an open file.
    """

    def __init__(self, command, variables, cwd, stderr=None, detached=False):
        self.returncode = None
        # Done here, this work is not repeated in each fork.
        _module_state()
        _loader(command[1])
        if "coverage" in sys.modules and (measurement := sys.modules["coverage"].Coverage.current()):
            measurement.save()
        with open(os.devnull, "r+b") as null:
            ends = [null, null]
            if not detached:
                (ends[0], self.stdin), (self.stdout, ends[1]) = _pipe(), _pipe()
            with warnings.catch_warnings():
                # The test's other threads only serve loopback requests, and hold no lock that Singular takes.
                warnings.simplefilter("ignore", DeprecationWarning)
                self.pid = os.fork()
            if not self.pid:
                _run_as_child(command, variables, cwd, [*ends, stderr or null], detached)
            for end in ends:
                end.close()

    def poll(self):
        if self.returncode is None:
            ended, status = os.waitpid(self.pid, os.WNOHANG)
            self.returncode = os.waitstatus_to_exitcode(status) if ended else None
        return self.returncode

    def wait(self, timeout=60):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            assert time.monotonic() < deadline, "the process is still running"
            time.sleep(0.002)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def stop(self):
        """End it at once, but in a way that lets a coverage measurement be saved."""
        self.send_signal(signal.SIGUSR2)
        deadline = time.monotonic() + 5
        while self.poll() is None and time.monotonic() < deadline:
            time.sleep(0.002)
        self.send_signal(signal.SIGKILL)
        self.wait()


def _pipe():
    return map(open, os.pipe(), ("rb", "wb"))


def _run_as_child(command, variables, cwd, files, detached):
    code, ending = 1, []

    def end(code):
        ending.append(code)
        _real_exit(code)

    try:
        # The parent's objects are never collected here, so none closes a descriptor whose number has been reused.
        gc.freeze()
        faulthandler.disable()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGUSR2, lambda *_: ending or end(1))
        if detached:
            os.setsid()
        for number, file in enumerate(files):
            os.dup2(file.fileno(), number)
        # A lock or a socket of the test would otherwise stay open.
        os.closerange(3, max(map(int, os.listdir("/dev/fd"))) + 1)
        streams = [open(number, mode, encoding="utf-8", closefd=False) for number, mode in enumerate("rww")]  # noqa: SIM115
        os._exit, subprocess.Popen = end, _Popen
        with _as_new_process(command, variables, cwd, streams):
            try:
                code = _call_entry_point()
            except BaseException:
                traceback.print_exc()
            for stream in streams[1:]:
                stream.flush()
            end(code)
    finally:
        end(code)


def _call_entry_point():
    try:
        entry.main()
    except (SystemExit, _Exit) as end:
        return end.args[0]


@contextmanager
def _as_new_process(command, variables, cwd, streams):
    own_variables = dict(os.environ)
    with pytest.MonkeyPatch.context() as patch:
        _reset_modules()
        for name, stream in zip(("stdin", "stdout", "stderr"), streams):
            patch.setattr(sys, name, stream)
        patch.setattr(sys, "executable", command[0])
        patch.setattr(sys, "argv", command[1:])
        # Only a power cut would show the difference, and a flush to disk can take longer than the whole command.
        patch.setattr(os, "fsync", lambda descriptor: None)
        patch.setattr(tempfile, "tempdir", None)
        patch.setattr(singular.__spec__, "loader", _loader(command[1]))
        patch.chdir(cwd)
        _set_variables(variables)
        try:
            yield patch
        finally:
            _set_variables(own_variables)


def _set_variables(variables):
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)


@cache
def _loader(archive):
    """What Singular asks of the importer that runs it from the archive, apart from saving bytecode."""
    with open(archive, "rb") as file:
        content = file.read()
    importer = ArchiveImporter(archive, "", {})
    # A fork closes the importer's descriptor.
    importer._read = lambda start, size: content[start : start + size]
    return SimpleNamespace(archive=archive, read_resource=importer.read_resource)


@cache
def _module_state():
    """Import all of Singular, and find the cached functions and the modules that note when the process began."""
    names = [module.name for module in pkgutil.walk_packages(singular.__path__, "singular.")]
    modules = [importlib.import_module(name) for name in names if not name.endswith("__main__")]
    functions = {value for module in modules for value in vars(module).values() if hasattr(value, "cache_clear")}
    return functions, [module for module in modules if hasattr(module, "_STARTED")]


def _reset_modules():
    """Forget what an earlier run left in the modules: cached results, and the time at which a hook began."""
    cached_functions, timed_modules = _module_state()
    for function in cached_functions:
        function.cache_clear()
    for module in timed_modules:
        module._STARTED = time.monotonic()
