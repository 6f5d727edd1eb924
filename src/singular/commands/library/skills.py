"""`singular skills`: list, search, read and reindex the library."""

from __future__ import annotations

import os
from typing import Any

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, columns, flag
from singular.commands.framework.opening import HOST, note_other_hosts
from singular.hosts import routing_host
from singular.library.folder_entries import entry_called
from singular.library.library import Library
from singular.library.root_index import ALL_PATHS, SKILL_FILES
from singular.serving.listing import scan_errors, select
from singular.serving.served_skills import ServedSkills, pattern_warnings
from singular.skills.skill import BUILT_IN_FORMATS, Skill
from singular.system.errors import SingularError, UsageError
from singular.system.text import counted, one_line

_DESCRIPTION_CHARS = 70
_WARNINGS_SHOWN = 10


def _open(call: Call, *, with_inactive: bool = False, rebuild: bool = False) -> tuple[ServedSkills, str]:
    """The skills, up to date, and the path of the root that --folder names. An unregistered folder is read alone."""
    context, on_disk, folder = call.context, not call.args.no_cache, call.args.folder
    served = ServedSkills(Library(context, routing_host(call.args.host), with_inactive=with_inactive, on_disk=on_disk))
    if folder:
        is_alias = entry_called([root.entry for root in served.library.roots], folder)
        path = call.path(folder)
        if root := served.root(folder if is_alias else path):
            folder = root.path
        elif os.path.isdir(path):
            served, folder = ServedSkills(Library(context, None, extra_folders=[path], on_disk=on_disk)), path
        else:
            raise SingularError(f'--folder "{folder}" is no folder or enabled alias', "see `singular folders list`")
    level = SKILL_FILES if getattr(call.args, "search", "") else ALL_PATHS
    served.library.refresh(level, rebuild=rebuild, progress=call.console.progress)
    for warning in pattern_warnings(context):
        call.console.note(warning)
    for each in served.library.roots if _is_verbose(call) else ():
        call.console.note(one_line(f"looked in {each.path} ({each.off or each.origin})"))
    return served, folder


def _is_verbose(call: Call) -> bool:
    return bool(call.args.verbose or call.context.settings["logging.level"] == "debug")


def _list(call: Call) -> Result:
    args = call.args
    with_excluded = args.all or args.skipped
    if args.limit is not None and args.limit < 1:
        raise UsageError("--limit must be 1 or more")
    served, folder = _open(call, with_inactive=with_excluded)
    skills = select(served, args.search, args.source or "", folder, args.folder_tag, with_excluded=with_excluded)
    skills = [skill for skill in skills if skill.excluded] if args.skipped else skills
    shown = skills[: args.limit]
    for path, problem in served.library.problems():
        call.console.note(f"{path}: {problem}")
    if not shown:
        note_other_hosts(call)
    _note_warnings(call, shown, in_full=with_excluded)
    if not with_excluded and not args.search:
        _note_unlisted(call, [each for each in served.everything if each.excluded and folder in ("", each.root.path)])
    if args.json:
        return Result("", {"skills": list(map(_row, shown)), "total": len(skills)})
    return Result(_table(call, shown, len(skills)) if shown else _empty_message(call, served))


def _row(skill: Skill) -> dict[str, Any]:
    shadowed_by = skill.shadowed_by and skill.shadowed_by.path
    state = {"excluded": skill.excluded, "shadowedBy": shadowed_by, "warnings": skill.warnings}
    return skill.summary() | {key: value for key, value in state.items() if value}


def _table(call: Call, skills: list[Skill], total: int) -> str:
    home = call.context.environment.home + os.sep
    usable, unused = [], []
    for skill in skills:
        if skill.excluded:
            unused.append(f"{one_line(skill.name)} ({one_line(skill.path)})\n  {one_line(skill.excluded)}")
            continue
        path = skill.root.path
        short = skill.root.entry.get("alias") or ("~" + path[len(home) - 1 :] if path.startswith(home) else path)
        description = one_line(skill.description[:500], _DESCRIPTION_CHARS)
        usable.append((skill.name, skill.format, path if call.args.folder_fmt == "path" else short, description))
    sections = [columns(usable, ("NAME", "SOURCE", "FOLDER", "DESCRIPTION"))] if usable else []
    if unused:
        sections.append("\n".join(["Not in use:", *unused]))
    count = counted(total, "skill") if len(skills) == total else f"{len(skills):,} of {counted(total, 'skill')}"
    return "\n\n".join([*sections, count + (f", {len(unused):,} not in use" if unused else "")])


def _empty_message(call: Call, served: ServedSkills) -> str:
    if call.args.skipped:
        return "No skill is skipped, excluded or shadowed."
    if call.args.folder or served.library.size():
        return "No skill matches."
    return f"No skills. Put some in {call.context.environment.skills_dir}, or run `singular folders add PATH`."


def _note_warnings(call: Call, skills: list[Skill], *, in_full: bool) -> None:
    warnings = [one_line(f"{skill.path}: {warning}") for skill in skills for warning in skill.warnings]
    shown = warnings if in_full or _is_verbose(call) else warnings[:_WARNINGS_SHOWN]
    for warning in shown:
        call.console.note(warning)
    if len(shown) < len(warnings):
        call.console.note(f"{counted(len(warnings) - len(shown), 'more warning')}; --verbose shows all")


def _note_unlisted(call: Call, unlisted: list[Skill]) -> None:
    if _is_verbose(call):
        for skill in unlisted:
            call.console.note(one_line(f"{skill.name} ({skill.path}): {skill.excluded}"))
    elif unlisted:
        call.console.note(f"{counted(len(unlisted), 'skill')} not in use; `singular skills list --skipped` says why")


def _get(call: Call) -> Result:
    from singular.serving.details import Bundle, details

    args = call.args
    names = list(dict.fromkeys(filter(None, map(str.strip, ",".join(args.names).split(",")))))
    is_batch = "," in ",".join(args.names)
    if not names or (is_batch and args.file):
        raise UsageError("--file takes one skill" if names else "give a skill's name")
    served, folder = _open(call)
    source_path = args.source_path and call.path(args.source_path)
    if args.file:
        payload = Bundle(served, served.find(names[0], folder, source_path)).read(args.file)
        text = f"{payload['path']} is not text; --json gives it in base64" if "encoding" in payload else ""
        return Result(text or payload["content"].removesuffix("\n"), payload, verbatim=True)
    found, errors = [], []
    for name in names:
        try:
            found.append(details(served, served.find(name, folder, source_path), raw=True))
        except SingularError as error:
            if not is_batch:
                raise
            errors.append({"name": name, "message": str(error)})
            call.console.note(str(error))
    data = {"skills": found, "errors": errors} if is_batch else found[0]
    return Result("\n\n".join(map(_skill_text, found)), data, 1 if errors else 0)


def _skill_text(payload: dict[str, Any]) -> str:
    rows = [(f"{key}:", payload[key]) for key in ("name", "description", "sourcePath", "note") if key in payload]
    rows += [("files:", ", ".join(payload["files"]))] if payload["files"] else []
    rows += [("same name:", other["sourcePath"]) for other in payload.get("namesakes", [])]
    return f"{columns(rows)}\n\n{payload['body'].rstrip()}"


def _rescan(call: Call, *, rebuild: bool) -> Result:
    served, folder = _open(call, rebuild=rebuild)
    errors = scan_errors(served, folder)
    own = [skill for skill in served.everything if folder in ("", skill.root.path)]
    loaded = sum(not skill.excluded for skill in own)
    lines = [f"{'Indexed' if rebuild else 'Loaded'} {counted(loaded, 'skill')}."]
    lines += [one_line(f"Could not use {error['path']}: {error['message']}") for error in errors]
    _note_unlisted(call, [skill for skill in own if skill.excluded and not skill.skipped])
    return Result("\n".join(lines), {"loaded": loaded, "errors": errors})


_COMMON = [
    HOST,
    Argument("--folder", default="", help="only this folder: an alias or a path, registered or not"),
    CWD,
    flag("--no-cache", "read the files, and neither use nor write the index"),
]
_LIST_ARGUMENTS = [
    Argument("--search", default="", metavar="TEXT", help="a task in plain words, or part of a name"),
    Argument("--source", type=str.lower, choices=BUILT_IN_FORMATS, help="only this format"),
    Argument("--folder-tag", default="", metavar="TAG", help="only folders with this tag"),
    Argument("--folder-fmt", choices=("alias", "path"), default="alias", help="how the table shows folders"),
    Argument("--limit", type=int, metavar="N", help="at most this many"),
    flag("--all", "also list skipped, excluded and shadowed skills, each with its cause"),
    flag("--skipped", "list only those"),
    *_COMMON,
]
_GET_ARGUMENTS = [
    Argument("names", nargs="+", metavar="NAME[,NAME]"),
    Argument("--file", metavar="PATH", help="print this bundled file instead"),
    Argument("--source-path", default="", metavar="FILE", help="among skills with this name, the one in FILE"),
    *_COMMON,
]
ACTIONS = {
    "list": Action(_list, "list or search the skills", _LIST_ARGUMENTS),
    "get": Action(_get, "print skills, or one bundled file", _GET_ARGUMENTS),
    "reload": Action(lambda call: _rescan(call, rebuild=False), "bring the index up to date", _COMMON),
    "reindex": Action(lambda call: _rescan(call, rebuild=True), "build the index again from nothing", _COMMON),
}
