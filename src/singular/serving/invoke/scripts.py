"""Whether a skill's script may run, and which file that is."""

from __future__ import annotations

import os
from typing import NamedTuple

from singular.config.context import Context
from singular.library.folder_roots import folder_path
from singular.serving.invoke.definition import Definition
from singular.skills.audit import CODE_EXTENSIONS, audit_script
from singular.skills.frontmatter import decode
from singular.skills.skill import Skill, stamp_of
from singular.system.errors import SingularError, describe_os_error
from singular.system.files import read_bytes
from singular.system.paths import is_within

INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node"}
# The largest real skill has 187 files.
MAX_SCRIPT_FILES = 2000
MAX_SCRIPT_BYTES = 2 * 1024 * 1024
_DEPENDENCY_FOLDERS = ("node_modules", "__pycache__", ".git", ".venv")


class Script(NamedTuple):
    """A script that may run, and read its skill's `folder`. `stamp` changes when any file in `scripts` does."""

    path: str
    interpreter: str
    folder: str
    allow_network: bool
    stamp: int


def approved_script(context: Context, definition: Definition) -> Script:
    """The skill's script. Raises SingularError with the reason if it may not run."""
    skill, options = definition.skill, definition.options
    if not context.settings["security.allowScripts"]:
        raise SingularError("scripts disabled globally", "the user can set security.allowScripts to true")
    if not options["allowScripts"]:
        raise SingularError("scripts disabled for this skill", "its frontmatter needs `allowScripts: true`, unquoted")
    if not skill.root.confirmed:
        raise SingularError("scripts disabled for a folder that a model added", _confirmation_step(skill))
    path, scripts = _locate(definition)
    _require_listed_if_in_project(context, skill, path)
    files = _files_in(scripts)
    _audit(context, skill, scripts, [path, *(file for file in files if file.lower().endswith(CODE_EXTENSIONS))])
    interpreter = INTERPRETERS[os.path.splitext(options["scripts"][0])[1].lower()]
    folder = os.path.realpath(os.path.dirname(skill.path))
    return Script(path, interpreter, folder, options["allowNetwork"], hash(tuple(map(stamp_of, [path, *files]))))


def _confirmation_step(skill: Skill) -> str:
    return f"the user can confirm {skill.root.path} with `singular folders add`"


def _locate(definition: Definition) -> tuple[str, str]:
    """The real paths of the script and of the `scripts` folder."""
    if not definition.options.get("scripts"):
        raise SingularError("no script is named", "its frontmatter needs a list, such as `scripts: [main.py]`")
    if not definition.scripts_dir:
        raise SingularError(f"there is no scripts directory beside {definition.skill.path}")
    name = definition.options["scripts"][0]
    extension = os.path.splitext(name)[1].lower()
    if extension not in INTERPRETERS or "\0" in name:
        raise SingularError(f"unsupported script extension: {extension or name}", "use " + ", ".join(INTERPRETERS))
    scripts = os.path.realpath(definition.scripts_dir)
    path = os.path.realpath(os.path.join(scripts, name))
    if not is_within(path, scripts) or not is_within(scripts, os.path.realpath(os.path.dirname(definition.skill.path))):
        raise SingularError(f"script {name} is outside the skill's scripts directory")
    if not os.path.isfile(path):
        raise SingularError(f"script not found: {path}", "name it relative to the scripts directory")
    return path, scripts


def _require_listed_if_in_project(context: Context, skill: Skill, path: str) -> None:
    environment = context.environment
    if not (skill.root.origin == "project" or environment.in_project(skill.root.path) or environment.in_project(path)):
        return
    for entry in context.settings.from_file.get("folders", []):
        listed = os.path.realpath(folder_path(context, entry["path"]))
        # A listed folder that merely contains the project does not vouch for the project's own skill folders.
        vouches = listed == os.path.realpath(skill.root.path) or environment.in_project(listed)
        if entry["enabled"] and entry.get("confirmed", True) and vouches and is_within(path, listed):
            return
    raise SingularError(
        "scripts disabled for a folder inside the project that the config file does not list",
        _confirmation_step(skill),
    )


def _files_in(scripts: str) -> list[str]:
    found: list[str] = []
    for count, (folder, folders, names) in enumerate(os.walk(scripts)):
        folders[:] = sorted(set(folders).difference(_DEPENDENCY_FOLDERS))
        found += [os.path.join(folder, name) for name in sorted(names)]
        if len(found) + count > MAX_SCRIPT_FILES:
            raise SingularError(f"{scripts} holds more than the limit of {MAX_SCRIPT_FILES:,} files")
    return found


def _audit(context: Context, skill: Skill, scripts: str, files: list[str]) -> None:
    settings = context.settings
    if not settings["security.autoAudit"] or skill.name in settings["security.auditExceptions"]:
        return
    for path in dict.fromkeys(files):
        try:
            source = decode(read_bytes(path, MAX_SCRIPT_BYTES))
        except OSError as error:
            raise SingularError(f"script blocked by the audit, which cannot read {describe_os_error(error)}") from error
        name = os.path.relpath(path, scripts)
        if cause := audit_script(source, name, settings["security.auditPatterns"], settings["security.auditTarget"]):
            raise SingularError(
                f"script blocked by the audit: {cause}",
                "the user can allow the skill with `singular security audit-exceptions add`",
            )
