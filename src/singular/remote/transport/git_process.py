"""Running git: in an empty bare repository of ours, with a minimal environment, bounded in time and size."""

from __future__ import annotations

import os
import re
import subprocess
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path

from singular.config.processes import kill_tree, locate_program, minimal_environment, path_variables
from singular.remote.budget import NetworkBudget
from singular.remote.failures import (
    BROKEN,
    NOT_FOUND,
    OFFLINE,
    PRIVATE,
    RATE_LIMITED,
    TIMED_OUT,
    TOO_LARGE,
    MissingProgramError,
    UnavailableError,
)
from singular.state.cleanup import work_folder
from singular.system.errors import SingularError
from singular.trust.sanitizer import sanitize_line

OLDEST_GIT = (2, 20)
# The first version with `fetch --stdin`, which can fetch a skill's files alone. Older ones fetch a whole commit.
PARTIAL_FETCH_GIT = (2, 29)
MAX_GIT_SECONDS = 300
# A server that sends nothing for this long has timed out. This also ends a git whose parent was killed.
MAX_SILENCE_SECONDS = 20
# Large, because some servers cannot send part of a repository.
MAX_FETCH_BYTES = 1024 * 1024 * 1024
MAX_OUTPUT_BYTES = 64 * 1024 * 1024

# What credential helpers and SSH agents need. None of them names a program or changes where git connects.
_CREDENTIAL_VARIABLES = re.compile(
    r"SSH_AUTH_SOCK|SSH_AGENT_PID|KRB5CCNAME|DBUS_SESSION_BUS_ADDRESS|XDG_(?:RUNTIME_DIR|CONFIG_HOME|CACHE_HOME)"
    r"|GNUPGHOME|PASSWORD_STORE_DIR|GCM_CREDENTIAL_STORE|(?:GH|GLAB)_CONFIG_DIR|GH_HOST"
    r"|(?:GH|GITHUB|GITLAB)(?:_ENTERPRISE)?_TOKEN|AWS_(?:PROFILE|REGION|ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN)"
)
_PATH_VARIABLES = ("_SOCK", "_DIR", "HOME")
_FIXED_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_ALLOW_PROTOCOL": "https:http:ssh:file",
    "LC_ALL": "C",
}
_FIXED_CONFIG = (
    f"core.hooksPath={os.devnull}",
    "core.askPass=",
    "credential.interactive=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "fetch.unpackLimit=1",
    "fetch.recurseSubmodules=false",
    "fetch.writeCommitGraph=false",
    "http.lowSpeedLimit=1",
    f"http.lowSpeedTime={MAX_SILENCE_SECONDS}",
)
# An older git knows no `noop`, and with protocol 2 it can wait for ever after a server's error.
_NEW_GIT_CONFIG = ("fetch.negotiationAlgorithm=noop", "protocol.version=2")
_OLD_GIT_CONFIG = ("protocol.version=0",)
_CAUSES = {
    RATE_LIMITED: r"error: 429|HTTP 429",
    PRIVATE: r"could not read (Username|Password)|Authentication failed|Permission denied|error: 40[13]|get password",
    TIMED_OUT: r"timed out|too slow",
    OFFLINE: r"Could not resolve|(Failed to|Couldn't|Could not) connect|Connection refused|is unreachable|No route",
    NOT_FOUND: r"repository.* not found|does not appear to be a git|not a git repository|error: 404",
}
# Git's error for a SHA-256 repository, then the two errors of a git too old to know that format.
_OTHER_HASH = r"mismatched algorithms|extensions? found:\s+objectformat|protocol error: unexpected '[0-9a-f]{64}"
# What `git --version` printed. A command has one environment, but may use several budgets.
_versions: weakref.WeakKeyDictionary[object, str] = weakref.WeakKeyDictionary()


def is_older(reported: str, wanted: tuple[int, int]) -> bool:
    """Whether the output of `git --version` states a version below `wanted`. False if it states none."""
    found = re.search(r"git version ([0-9]{1,9})\.([0-9]{1,9})", reported)
    return bool(found and (int(found[1]), int(found[2])) < wanted)


def or_newer(version: tuple[int, int]) -> str:
    return f"git {version[0]}.{version[1]} or newer"


def other_hash_error(what: str) -> SingularError:
    return SingularError(
        f"{what} is a SHA-256 git repository, and Singular reads only those with SHA-1 commit ids",
        "use a SHA-1 mirror, or a checkout of it: `singular pack FOLDER` packs a folder of skills",
    )


class Git:
    """Runs git in a temporary repository. `what` names the remote. Only registered sources get `credentials`."""

    def __init__(self, network: NetworkBudget, what: str, *, credentials: bool) -> None:
        environment = network.environment
        self._network, self._what = network, what
        self._variables = {**minimal_environment(environment), **path_variables(environment), **_FIXED_VARIABLES}
        self.program = self.require_program("git")
        self._folder = Path(network.enter_context(work_folder(environment)))
        self._variables["TMPDIR"] = str(self._folder)
        self._command = [self.program, f"--git-dir={self._folder}"]
        self.configure(*_FIXED_CONFIG)
        if not credentials:
            self.configure("credential.helper=")
        elif network.in_terminal:
            for name, value in environment.variables.items():
                unsafe = name.endswith(_PATH_VARIABLES) and (not os.path.isabs(value) or environment.in_project(value))
                if _CREDENTIAL_VARIABLES.fullmatch(name) and not unsafe:
                    self._variables[name] = value
        if ca_bundle := network.ca_bundle():
            self.configure(f"http.sslCAInfo={self._with_system_cas(ca_bundle)}")
        # The essentials of `git init --bare`, without its templates and their hooks.
        (self._folder / "refs").mkdir()
        (self._folder / "objects/pack").mkdir(parents=True)
        (self._folder / "HEAD").write_bytes(b"ref: refs/heads/none\n")
        (self._folder / "config").write_bytes(b"[core]\n\trepositoryformatversion = 0\n\tbare = true\n")
        if environment not in _versions:
            _versions[environment] = sanitize_line(self.run("--version").decode("utf-8", "replace"), 60)
        if is_older(version := _versions[environment], OLDEST_GIT):
            needed = f"{or_newer(OLDEST_GIT)} is needed to reach {what}, and {self.program} is {version}"
            raise SingularError(needed, "update git, or use a pack")
        self.fetches_parts = not is_older(version, PARTIAL_FETCH_GIT)
        self.configure(*(_NEW_GIT_CONFIG if self.fetches_parts else _OLD_GIT_CONFIG))

    def require_program(self, name: str) -> str:
        if path := locate_program(self._network.environment, name):
            return path
        missing = f"{name} is needed to reach {self._what}, and is not on PATH outside this project"
        raise MissingProgramError(missing, f"install {name}, or use a pack")

    def configure(self, *settings: str) -> None:
        self._command += [word for setting in settings for word in ("-c", setting)]

    def run(self, *arguments: str, given: bytes = b"", limit: int = MAX_FETCH_BYTES) -> bytes:
        """Run a git command and return its output. It is killed once it has fetched more than `limit` bytes."""
        seconds = self._network.time_for(self._what, MAX_GIT_SECONDS)
        deadline, ceiling = time.monotonic() + seconds, self._fetched_bytes() + limit
        (self._folder / "in").write_bytes(given)
        out, err = self._folder / "out", self._folder / "err"
        with open(self._folder / "in", "rb") as stdin, open(out, "wb") as stdout, open(err, "wb") as stderr:
            # In a session of its own it has no terminal, so neither git nor ssh can ask for a password.
            process = subprocess.Popen(
                [*self._command, *arguments],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                env=self._variables,
                cwd=self._folder,
                start_new_session=True,
            )
        # `wait(timeout)` polls, which would add up to 50 ms to each of several calls.
        waiter = threading.Thread(target=process.wait, daemon=True)
        waiter.start()
        try:
            while True:
                waiter.join(0.05)
                done = process.returncode is not None
                if self._fetched_bytes() > ceiling:
                    raise UnavailableError(TOO_LARGE, f"the download from {self._what}", f"(limit: {limit >> 20} MB)")
                if max(out.stat().st_size, err.stat().st_size) > MAX_OUTPUT_BYTES:
                    raise UnavailableError(TOO_LARGE, self._what, f"(its listing is over {MAX_OUTPUT_BYTES >> 20} MB)")
                if done:
                    break
                if time.monotonic() > deadline:
                    raise UnavailableError(TIMED_OUT, self._what, f"after {seconds:.1f} s")
        finally:
            if process.returncode is None:
                kill_tree(process.pid)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(5)
        if process.returncode:
            raise self._failure(err.read_bytes()[-4000:].decode("utf-8", "replace"))
        return out.read_bytes()

    def _failure(self, errors: str) -> SingularError:
        lines = [line for line in errors.splitlines() if re.match(r"(fatal|error|ssh):|Host key", line)]
        # A URL that the user's git config rewrote may hold a token.
        detail = sanitize_line(re.sub(r"(?<=://)[^/\s]*@", "", lines[0] if lines else "git failed"), 200)
        if "No space left" in errors:
            return SingularError(f"no space is left in {self._folder.parent}", "free some, or set TMPDIR")
        if re.search(_OTHER_HASH, errors):
            return other_hash_error(self._what)
        for state, pattern in _CAUSES.items():
            if re.search(pattern, errors, re.I):
                return UnavailableError(state, self._what)
        next_step = "connect once with ssh, to check and accept it" if "Host key" in errors else ""
        return UnavailableError(BROKEN, self._what, f"({detail})", next_step)

    def _fetched_bytes(self) -> int:
        total = 0
        for folder, _, names in os.walk(self._folder / "objects"):
            for name in names:
                with suppress(OSError):  # Git has just renamed it.
                    total += os.path.getsize(os.path.join(folder, name))
        return total

    def _with_system_cas(self, path: str) -> Path:
        """Join the system's CA file and `path` into one file, since git accepts only one."""
        import ssl

        parts = filter(os.path.isfile, (ssl.get_default_verify_paths().openssl_cafile, path))
        combined = self._folder / "ca-bundle.pem"
        combined.write_bytes(b"".join(Path(part).read_bytes() + b"\n" for part in parts))
        return combined
