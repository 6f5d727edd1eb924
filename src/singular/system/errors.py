"""The failures that Singular expects. Each entry point turns them into one line and a next step."""

from __future__ import annotations


class SingularError(Exception):
    """A failure or refusal: what happened, and what the user can do about it."""

    exit_code = 1

    def __init__(self, message: str, next_step: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.next_step = next_step

    def __str__(self) -> str:
        return f"{self.message} ({self.next_step})" if self.next_step else self.message


class UsageError(SingularError):
    """The command line itself is wrong."""

    exit_code = 2


def describe_os_error(error: OSError) -> str:
    reason = error.strerror or str(error)
    return f"{error.filename}: {reason}" if error.filename else reason
