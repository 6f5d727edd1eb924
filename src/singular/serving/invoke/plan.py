"""Planning an invocation: every skill and script in it is read and checked before anything runs."""

from __future__ import annotations

import os
from typing import Callable, NamedTuple

from singular.config.context import Context
from singular.library.folder_roots import folder_path
from singular.serving.invoke.definition import Definition, read_definition
from singular.skills.audit import CODE_EXTENSIONS, audit_script
from singular.skills.frontmatter import decode
from singular.skills.skill import Skill, stamp_of
from singular.system.errors import SingularError, describe_os_error
from singular.system.files import read_bytes
from singular.system.paths import is_within

MAX_COMPOSITE_DEPTH = 64
MAX_COMPOSITE_STEPS = 1000
INTERPRETERS = {".py": "python3", ".sh": "bash", ".js": "node", ".mjs": "node"}
# The largest real skill has 187 files.
MAX_SCRIPT_FILES = 2000
MAX_SCRIPT_BYTES = 2 * 1024 * 1024
_DEPENDENCY_FOLDERS = ("node_modules", "__pycache__", ".git", ".venv")


class SkillCall(NamedTuple):
    """One skill in a plan. `refusal` says why its script may not run; `version` changes whenever its result could."""

    definition: Definition
    children: tuple[SkillCall, ...] = ()
    script: Script | None = None
    refusal: str = ""
    version: int = 0
    size: int = 1
    runs_scripts: bool = False


def plan(context: Context, skill: Skill, find: Callable[[str], Skill | None]) -> SkillCall:
    """Plan `skill`. Raises SingularError if a composite has a cycle or an unknown name, or exceeds a limit."""
    planned: dict[str, SkillCall] = {}

    def visit(current: Skill, chain: list[str]) -> SkillCall:
        chain = [*chain, current.name]
        if current.name in chain[:-1]:
            raise SingularError("composite skill cycle detected: " + " → ".join(chain[chain.index(current.name) :]))
        if len(chain) > MAX_COMPOSITE_DEPTH:
            raise SingularError(f"composite skills are nested deeper than the limit of {MAX_COMPOSITE_DEPTH}")
        if current.name not in planned:
            definition, children = read_definition(current), []
            for name in definition.options.get("skills", []):
                if not (child := find(name)):
                    raise SingularError(f"unknown skill referenced from composite: {name}")
                children.append(visit(child, chain))
            planned[current.name] = _composite(definition, children) if children else _single(context, definition)
        return planned[current.name]

    return visit(skill, [])


def _composite(definition: Definition, children: list[SkillCall]) -> SkillCall:
    size = 1 + sum(child.size for child in children)
    if size > MAX_COMPOSITE_STEPS:
        raise SingularError(f"the composite skill has more than the limit of {MAX_COMPOSITE_STEPS:,} steps")
    version = hash((definition.raw, *(child.version for child in children)))
    runs_scripts = any(child.runs_scripts for child in children)
    return SkillCall(definition, tuple(children), version=version, size=size, runs_scripts=runs_scripts)


def _single(context: Context, definition: Definition) -> SkillCall:
    if definition.strategy == "prompt":
        return SkillCall(definition, version=hash(definition.raw))
    try:
        script = _approved_script(context, definition)
    except SingularError as error:
        return SkillCall(definition, refusal=str(error))
    return SkillCall(definition, script=script, version=hash((definition.raw, script)), runs_scripts=True)


class Script(NamedTuple):
    """A script that may run, and read its skill's `folder`. `stamp` changes when any file in `scripts` does."""

    path: str
    interpreter: str
    folder: str
    allow_network: bool
    stamp: int


def _approved_script(context: Context, definition: Definition) -> Script:
    """The skill's script. Raises SingularError if it may not run."""
    skill, options = definition.skill, definition.options
    if not context.settings["security.allowScripts"]:
        raise SingularError("scripts disabled globally", "the user can set security.allowScripts to true")
    if not options["allowScripts"]:
        raise SingularError("scripts disabled for this skill", "its frontmatter needs `allowScripts: true`, unquoted")
    confirm = f"the user can confirm {skill.root.path} with `singular folders add`"
    if not skill.root.confirmed:
        raise SingularError("scripts disabled for a folder that a model added", confirm)
    path, scripts = _locate(definition)
    if not _is_listed_or_outside_project(context, skill, path):
        unlisted = "a folder inside the project that the config file does not list"
        raise SingularError(f"scripts disabled for {unlisted}", confirm)
    files = _files_in(scripts)
    _audit(context, skill, scripts, [path, *(file for file in files if file.lower().endswith(CODE_EXTENSIONS))])
    interpreter = INTERPRETERS[os.path.splitext(options["scripts"][0])[1].lower()]
    folder = os.path.realpath(os.path.dirname(skill.path))
    return Script(path, interpreter, folder, options["allowNetwork"], hash(tuple(map(stamp_of, [path, *files]))))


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


def _is_listed_or_outside_project(context: Context, skill: Skill, path: str) -> bool:
    environment = context.environment
    if not (skill.root.origin == "project" or environment.in_project(skill.root.path) or environment.in_project(path)):
        return True
    for entry in context.settings.from_file.get("folders", []):
        listed = os.path.realpath(folder_path(context, entry["path"]))
        # A listed folder that merely contains the project does not vouch for the project's own skill folders.
        vouches = listed == os.path.realpath(skill.root.path) or environment.in_project(listed)
        if entry["enabled"] and entry.get("confirmed", True) and vouches and is_within(path, listed):
            return True
    return False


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
            allow = "the user can allow the skill with `singular security audit-exceptions add`"
            raise SingularError(f"script blocked by the audit: {cause}", allow)
