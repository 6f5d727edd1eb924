"""`singular lint`: what would break for the users of a skill."""

from __future__ import annotations

import os
from collections.abc import Iterator

from singular.commands.framework.call import CWD, FOLDER, Action, Argument, Call, Result, flag
from singular.commands.framework.opening import library_as_routed
from singular.lint.collisions import closest_twins
from singular.lint.link_checks import check_links
from singular.lint.spec_checks import ERROR, WARNING, Remark, check_skill_file
from singular.remote.installed.skill_folders import read_folder
from singular.skills.frontmatter import decode, split_frontmatter
from singular.skills.reading import read_skill, read_skill_text
from singular.skills.scanning import Scan, known_file
from singular.skills.skill import Root, Skill
from singular.system.errors import SingularError, describe_os_error
from singular.system.text import counted, one_line
from singular.trust.inspection import REFUSED, inspect_folder

RULES = ("spec", "frontmatter", "links", "add", "collision")


def _skill_files(call: Call) -> list[str]:
    files = []
    for given in call.args.paths:
        path = call.context.environment.expand(given, os.getcwd())
        found = (
            [each.path for each in Scan([Root(path, "library", "library")]).files] if os.path.isdir(path) else [path]
        )
        found = [file for file in found if os.path.basename(file).lower() == "skill.md" and os.path.lexists(file)]
        if not found:
            raise SingularError(
                f"there is no SKILL.md at or below {given}", "give a skill's folder, or a folder of skills"
            )
        files += found
    return list(dict.fromkeys(files))


def _check(path: str) -> Iterator[Remark]:
    folder, name = os.path.split(path)
    if name != "SKILL.md":
        yield Remark(ERROR, "spec", "the file must be called SKILL.md, or hosts miss it on Linux", name)
    try:
        frontmatter = split_frontmatter(read_skill_text(path))
    except OSError as error:
        yield Remark(ERROR, "spec", error.strerror or "the file cannot be read", name)
        return
    yield from (remark._replace(file=name) for remark in check_skill_file(frontmatter, os.path.basename(folder)))
    try:
        files = read_folder(folder)
    except (SingularError, OSError) as error:
        cause = describe_os_error(error) if isinstance(error, OSError) else error.message
        yield Remark(ERROR, "add", f"`add` would refuse it: {cause}", name)
        return
    bundled = [file.path for file in files]
    for file in files:
        if file.path.lower().endswith(".md"):
            remarks = check_links(decode(file.data), file.path, bundled)
            # Other documents are often templates, whose links are meant for the place that they are copied to.
            yield from remarks if file.path == name else (remark._replace(level=WARNING) for remark in remarks)
    for finding in inspect_folder(files):
        level, outcome = (ERROR, "would refuse it") if finding.tier == REFUSED else (WARNING, "needs --allow-scripts")
        yield Remark(level, "add", f"`add` {outcome}: {finding.reason}", finding.path, finding.line)


def _collisions(call: Call, paths: list[str]) -> Iterator[tuple[str, Remark]]:
    readings = (read_skill(known_file(path, os.path.basename(os.path.dirname(path)), "skills"), []) for path in paths)
    linted = [reading.skill for reading in readings if reading]
    # An installed copy of a skill under work is the same skill.
    names, real_paths = {skill.name for skill in linted}, set(map(os.path.realpath, paths))
    skills: list[Skill] = linted + [
        skill
        for skill in library_as_routed(call, call.args.folder).listing()
        if not (skill.excluded or skill.name.rpartition(":")[2] in names or os.path.realpath(skill.path) in real_paths)
    ]
    for position, (twin, share) in closest_twins([skill.description for skill in skills], len(linted)).items():
        path, other = skills[position].path, skills[twin]
        message = (
            f"the description collides with that of {other.name} ({other.path}): {share:.0%} of the words are shared"
        )
        yield path, Remark(WARNING, "collision", message, os.path.basename(path))


def _lint(call: Call) -> Result:
    paths = _skill_files(call)
    remarks = []
    for done, path in enumerate(paths, 1):
        remarks += [(path, remark) for remark in _check(path)]
        call.console.progress("Checking skills", done, len(paths))
    remarks += [] if "collision" in call.args.ignore else _collisions(call, paths)
    findings, lines = [], []
    for path, (level, rule, message, file, line) in sorted(remarks, key=lambda pair: pair[0]):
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
    data = {"skills": len(paths), "errors": errors, "warnings": warnings, "findings": findings}
    return Result("\n".join(lines), data, 1 if errors or (warnings and call.args.strict) else 0)


ACTIONS = {
    "": Action(
        _lint,
        arguments=[
            Argument("paths", nargs="+", metavar="PATH", help="a SKILL.md, its folder, or a folder of skills"),
            flag("--strict", "exit 1 on warnings too"),
            Argument("--ignore", action="append", default=[], choices=RULES, help="leave out this rule's findings"),
            FOLDER,
            CWD,
        ],
    )
}
