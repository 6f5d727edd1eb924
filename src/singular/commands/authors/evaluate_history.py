"""`singular eval --history`: replay the user's own Claude Code transcripts. It stores none of their text."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from singular.commands.framework.call import Call, Result, columns
from singular.commands.framework.opening import library_as_routed
from singular.config.context import Context
from singular.config.environment import Environment
from singular.hosts.claude import CLAUDE
from singular.hosts.claude.transcripts import Entry, conversations_in, read_transcript
from singular.library.library import Library
from singular.library.project.survey import survey_project
from singular.routing.replay import COUNTS, Replay
from singular.system.errors import SingularError, UsageError, describe_os_error
from singular.system.text import counted

_LISTED = 15
_HEADING = ("SKILL", "WOULD BE NAMED", "WAS HINTED", "THEN USED", "USED WITHOUT A HINT")


class _Libraries:
    """The library of each conversation's project, one at a time. A folder that is gone gets the current one's."""

    def __init__(self, call: Call) -> None:
        self._call, self._folder = call, ""
        self._own = self._library = library_as_routed(call, call.args.folder)

    def at(self, folder: str) -> Library:
        if folder != self._folder:
            if self._library is not self._own:
                self._library.close()
            self._folder, self._library = folder, self._own
            with suppress(SingularError, OSError):
                if os.path.isabs(folder) and os.path.isdir(folder):
                    self._library = self._open(folder)
        return self._library

    def _open(self, folder: str) -> Library:
        call, own = self._call, self._call.context.environment
        variables = {**own.variables, "CLAUDE_PROJECT_DIR": folder}
        # A project can void SINGULAR_HOME, and nothing may then be written to the default state folder instead.
        if Environment(variables, folder, under_host=True).state_dir != own.state_dir:
            return self._own
        context = Context(folder, in_host=True, variables=variables)
        project = survey_project(context, reuse=False, on_disk=False)
        library = Library(context, CLAUDE, extra_folders=list(map(call.path, call.args.folder)), project=project)
        library.refresh()
        return library


def _entries(call: Call, files: list[str]) -> Iterator[Entry]:
    for path in files:
        try:
            yield from read_transcript(path)
        except OSError as error:
            call.console.note(f"skipped {describe_os_error(error)}")


def evaluate_history(call: Call) -> Result:
    args = call.args
    if args.skill or args.fail_under or args.host != CLAUDE.name:
        raise UsageError("--history reads Claude Code's transcripts, which have no labels", "leave the other flag out")
    path = call.path(args.file) if args.file else os.path.join(call.context.environment.claude_dir, "projects")
    if not (conversations := conversations_in(path) if os.path.exists(path) else []):
        raise SingularError(f"there is no transcript at {path}", "give a .jsonl file of Claude Code's, or their folder")
    replay = Replay(_Libraries(call).at)
    if call.context.settings["mode"] == "off":
        call.console.note("the mode is off, so no skill would be named")
    for done, files in enumerate(sorted(conversations), 1):
        replay.add(_entries(call, files))
        call.console.progress("Replaying", done, len(conversations))
    report = replay.report()
    return Result(_text(report, args.all), report)


def _text(report: dict[str, Any], list_all: bool) -> str:
    named, skills = report["named"], report["skills"]
    if not list_all:
        named, skills = named[-_LISTED:], skills[:_LISTED]
    sections = []
    if named:
        rows = [(", ".join(one["skills"]), one["prompt"]) for one in named]
        sections.append(columns(rows, ("WOULD NAME", "PROMPT")))
    if skills:
        sections.append(columns([(row["name"], *(row[count] for count in COUNTS[:4])) for row in skills], _HEADING))
    if len(named) < len(report["named"]) or len(skills) < len(report["skills"]):
        sections.append("--all lists more.")
    prompts, hinted, unhinted = report["prompts"], report["hinted"], report["usedWithoutHint"]
    lines = [
        f"{counted(prompts, 'prompt')} in {counted(report['conversations'], 'conversation')}.",
        f"With today's skills and settings, {report['promptsWithHint']:,} of them would get a hint.",
        f"The model used a skill without a hint {counted(unhinted, 'time')}"
        + (f"; Singular would have named {report['foreseen']:,} of those first." if unhinted else "."),
        f"It followed {report['usedAfterHint']:,} of {counted(hinted, 'hint')} ({report['followedPercent']:g}%)."
        if hinted
        else "These conversations had no hint to follow.",
    ]
    if report["skippedLines"]:
        lines.append(f"Skipped, as damaged or too long: {counted(report['skippedLines'], 'line')}.")
    return "\n\n".join([*sections, "\n".join(lines)])
