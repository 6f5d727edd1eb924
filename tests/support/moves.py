"""A rename that fails, in the test process."""

import os

from singular.system import trees


def fail_move(monkeypatch, number):
    """Fail the rename with this number, counted from 1, on a system that cannot exchange two folders in one step."""
    moves, rename = [], os.rename

    def move(source, target):
        moves.append(source)
        if len(moves) == number:
            raise PermissionError("in use")
        rename(source, target)

    monkeypatch.setattr(trees, "_exchange", lambda first, second: False)
    monkeypatch.setattr(os, "rename", move)
