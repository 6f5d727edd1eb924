"""The user's rules and the project's, which name a skill for a phrase or a path. The project's are untrusted."""

from __future__ import annotations

import os

from singular.system.errors import SingularError
from singular.system.json_files import read_versioned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from singular.config.environment import Environment

USER, PROJECT = "user", "project"
# plugin/launch.sh looks for "path" in these two files, so that an edit starts no Python without a path rule.
USER_FILE, PROJECT_FILE = "rules.json", "singular.rules.json"
RULES_VERSION = 1
MAX_RULES_BYTES = 64 * 1024
MAX_RULES = 200
MAX_RULE_CHARS = 200
TRIGGERS = ("phrase", "path")


class Rule:
    """`trigger` is one of TRIGGERS, and `text` the phrase or the pattern."""

    def __init__(self, scope: str, skill: str, trigger: str, text: str) -> None:
        self.scope, self.skill, self.trigger, self.text = scope, skill, trigger, text


def rules_path(environment: Environment, scope: str) -> str:
    """The file of a scope's rules; "" for the project's when there is no project."""
    if scope == USER:
        return environment.state_path(USER_FILE)
    root = environment.project_dir
    return "" if root in (environment.real_home, os.path.dirname(root)) else os.path.join(root, PROJECT_FILE)


class Rules:
    """Both files' rules, the user's first. A file that is wrong counts for nothing, and is in `problems`.

    `project_mutes` are whole names, never globs, so that a project cannot make the check slow.
    """

    def __init__(self, environment: Environment) -> None:
        self.rules: list[Rule] = []
        self.project_mutes: frozenset[str] = frozenset()
        self.problems: list[str] = []
        for scope in (USER, PROJECT):
            path = rules_path(environment, scope)
            if os.access(path, os.F_OK):
                try:
                    content = read_rules(path)
                    if scope == USER and content.get("muted"):
                        raise SingularError(
                            f'{path}: "muted" is for a project\'s file; yours go in with `singular mute`'
                        )
                except SingularError as error:
                    self.problems.append(error.message)
                    continue
                for entry in content.get("rules", []):
                    self.rules += [Rule(scope, entry["skill"], key, entry[key]) for key in TRIGGERS if key in entry]
                if scope == PROJECT:
                    self.project_mutes = frozenset(content.get("muted", []))


def read_rules(path: str) -> dict[str, Any]:
    """A rules file's content, checked. A missing one is empty."""
    content = read_versioned(path, RULES_VERSION, MAX_RULES_BYTES)
    if fault := rules_fault(content):
        raise SingularError(f"{path}: {fault}", "correct it there; Singular has left it as it is")
    return content


def rules_fault(content: dict[str, Any]) -> str:
    """What is wrong with a rules file, or "". It quotes nothing from the file."""
    rules, muted = content.get("rules", []), content.get("muted", [])
    if not isinstance(muted, list) or not all(map(_is_text, muted)):
        return '"muted" must be a list of names'
    if not isinstance(rules, list) or len(rules) > MAX_RULES:
        return f'"rules" must be a list, of no more than the limit of {MAX_RULES}'
    for number, entry in enumerate(rules, 1):
        triggers = [entry[key] for key in TRIGGERS if key in entry] if isinstance(entry, dict) else []
        if not triggers or not all(map(_is_text, [entry.get("skill"), *triggers])):
            return f'rule {number} needs a "skill", and a "phrase" or a "path", of 1 to {MAX_RULE_CHARS} characters'
    return ""


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and len(value) <= MAX_RULE_CHARS
