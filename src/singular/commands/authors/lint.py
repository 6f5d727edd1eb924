"""`singular lint`: check skills for mistakes, and show what each will be routed for."""

from __future__ import annotations

import os
from typing import Any

from singular.commands.framework.call import CWD, FOLDER, Action, Argument, Call, Result, flag
from singular.commands.framework.opening import library_as_routed
from singular.lint.collisions import check_collisions
from singular.lint.skill_checks import ERROR, check_skill
from singular.routing.explanation import inferred_purpose, purpose_words
from singular.skills.reading import read_skill
from singular.skills.scanning import Scan, known_file
from singular.skills.skill import Root
from singular.system.errors import SingularError
from singular.system.text import counted, one_line

RULES = ("spec", "frontmatter", "links", "add", "collision")
PURPOSES_LISTED = 20


def _skill_files(call: Call) -> list[str]:
    files = []
    for given in call.args.paths:
        path = call.path(given)
        root = Root(path, "library", "library")
        found = [each.path for each in Scan([root]).files] if os.path.isdir(path) else [path]
        found = [file for file in found if os.path.basename(file).lower() == "skill.md" and os.path.lexists(file)]
        if not found:
            next_step = "give a skill's folder, or a folder of skills"
            raise SingularError(f"there is no SKILL.md at or below {given}", next_step)
        files += found
    return list(dict.fromkeys(files))


def _lint(call: Call) -> Result:
    paths = _skill_files(call)
    problems, skills, purposes = [], [], []
    for done, path in enumerate(paths, 1):
        problems += [(path, problem) for problem in check_skill(path)]
        if parsed := read_skill(known_file(path, os.path.basename(os.path.dirname(path)), "skills"), []):
            skills.append(parsed.skill)
            if not parsed.skill.skipped:
                purposes.append({"skill": parsed.skill.name, "path": path, **inferred_purpose(parsed)})
        call.console.progress("Checking skills", done, len(paths))
    if "collision" not in call.args.ignore:
        problems += check_collisions(skills, library_as_routed(call, call.args.folder).listing())
    findings, lines = [], _purpose_lines(purposes)
    for path, (level, rule, message, file, line) in sorted(problems, key=lambda pair: pair[0]):
        if rule not in call.args.ignore:
            folder = os.path.dirname(path)
            place = os.path.join(folder, file)
            fields = {"skill": os.path.basename(folder), "path": place, "line": line or None}
            findings.append({**fields, "level": level, "rule": rule, "message": message})
            place = place.removeprefix(os.getcwd() + os.sep) + (f":{line}" if line else "")
            lines.append(one_line(f"{place}: {level}: {message} [{rule}]", 1000))
    errors = sum(finding["level"] == ERROR for finding in findings)
    warnings = len(findings) - errors
    lines.append(f"{counted(len(paths), 'skill')}: {counted(errors, 'error')}, {counted(warnings, 'warning')}.")
    data = {"skills": len(paths), "errors": errors, "warnings": warnings, "findings": findings, "inferred": purposes}
    return Result("\n".join(lines), data, 1 if errors or (warnings and call.args.strict) else 0)


def _purpose_lines(purposes: list[dict[str, Any]]) -> list[str]:
    if len(purposes) > PURPOSES_LISTED:
        return ["--json shows what each skill will be routed for."]
    return [one_line(f"{purpose['skill']}: routed for {purpose_words(purpose)}") for purpose in purposes]


_ARGUMENTS = [
    Argument("paths", nargs="+", metavar="PATH", help="a SKILL.md, its folder, or a folder of skills"),
    flag("--strict", "exit 1 on warnings too"),
    Argument("--ignore", action="append", default=[], choices=RULES, help="leave out this rule's findings"),
    FOLDER,
    CWD,
]
ACTIONS = {"": Action(_lint, arguments=_ARGUMENTS)}
