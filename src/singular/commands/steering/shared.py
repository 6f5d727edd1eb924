"""What `mute`, `unmute` and `rules` share: the scope, and changing a rules file."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from singular.commands.framework.call import Argument, Call
from singular.config.project_links import require_safe_links
from singular.config.rules import MAX_RULES_BYTES, PROJECT, PROJECT_FILE, USER, read_rules, rules_fault, rules_path
from singular.system.errors import SingularError
from singular.system.json_files import write_object

SCOPE = Argument(
    "--scope",
    type=str.lower,
    choices=(USER, PROJECT),
    default=USER,
    help=f"for you (the default), or for this project, in its {PROJECT_FILE}",
)


@contextmanager
def editing_rules(call: Call, scope: str) -> Iterator[dict[str, Any]]:
    """Yield the content of a scope's rules file. It is saved if the block ends well, with its unknown keys."""
    context, environment = call.context, call.context.environment
    if not (path := rules_path(environment, scope)):
        raise SingularError(f"{environment.project_dir} is not a project", "run this in the project's folder")
    if scope == PROJECT:
        require_safe_links(environment, path, environment.project_dir)
    with context.lock("rules"):
        content = read_rules(path)
        before = json.dumps(content)
        yield content
        if fault := rules_fault(content):
            raise SingularError(f"{path}: {fault}", "nothing was changed")
        if len(json.dumps(content, indent=2)) >= MAX_RULES_BYTES:
            raise SingularError(f"{path} would pass the limit of {MAX_RULES_BYTES:,} bytes", "nothing was changed")
        if json.dumps(content) != before:
            write_object(path, content, mode=0o666 if scope == PROJECT else 0o600)
    context.reload_settings()


def names_given(call: Call) -> list[str]:
    """People also put commas between names."""
    return [name.strip() for word in call.args.names for name in word.split(",") if name.strip()] or call.args.names
