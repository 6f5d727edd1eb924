"""What `add` says: its summary and question before, and its result after."""

from __future__ import annotations

import shlex
import textwrap
from collections import Counter
from collections.abc import Sequence
from typing import Any

from singular.commands.framework.call import Call, Result
from singular.commands.remote.add.consent_summary import summarized
from singular.commands.remote.shared import allowed_lines, failure_lines, kept_in
from singular.hosts import hosts_set_up
from singular.remote.actions.admission import ConsentError, listed
from singular.remote.actions.install import KEEP, REPLACE, Failure, Installer, Step
from singular.remote.installed.installs import PROJECT, Install, version_for
from singular.system.text import counted
from singular.trust.inspection import Finding

# With more skills than this, what needs consent is summed up, unless `--verbose`.
_FEW = 5
_WRAPPED: dict[str, Any] = {
    "width": 116,
    "initial_indent": "  ",
    "subsequent_indent": "    ",
    "break_on_hyphens": False,
}


def _described(install: Install) -> str:
    return f"{install.record.reference} at {install.record.short_version} ({install.record.stats_text})"


def _places(installs: Sequence[Install]) -> str:
    folders = (path[: -len(one.name) - 1] for one in installs for path in (one.folder, *one.links))
    return " and ".join(dict.fromkeys(folders))


def _in_full(step: Step) -> str:
    install = step.install
    lines = [_described(install), f"{counted(len(install.files), 'file')} in {install.folder}"]
    return "\n  ".join([*lines, *(f"Linked from {link}" for link in install.links), *allowed_lines(step)])


def _changed_consent(step: Step) -> list[str]:
    error = step.error if step.needs_only_a_yes else None
    return [f"NEEDS YOUR CONSENT:{listed(error.items)}"] if isinstance(error, ConsentError) else []


def _each_allowed(heads: Sequence[str], steps: Sequence[Step], *, verbose: bool) -> list[str]:
    """Each step's line, and what is allowed in it; or in all of them, if they are many."""
    if verbose or sum(bool(step.allowed) for step in steps) <= _FEW:
        return ["\n  ".join([head, *allowed_lines(step)]) for head, step in zip(heads, steps)]
    by_grounds: dict[str, list[tuple[str, Sequence[Finding]]]] = {}
    for step in steps:
        for grounds, findings in step.allowed:
            by_grounds.setdefault(grounds, []).append((step.install.name, findings))
    return [
        *heads,
        *(f"Allowed by {grounds}:{_indented(summarized(skills))}" for grounds, skills in by_grounds.items()),
    ]


def _indented(lines: Sequence[str]) -> str:
    return "".join(f"\n    {line}" for line in lines)


def _left_out(steps: Sequence[Step], failures: Sequence[Failure], *, verbose: bool) -> list[str]:
    """The causes, with those that only lack consent last, and one next step for them all."""
    errors = [*(one.error for one in failures), *(one.error for one in steps if one.error and not one.if_agreed)]
    lacking = [(step.install, step.error) for step in steps if isinstance(step.error, ConsentError)]
    lines = failure_lines(errors)
    new = [] if verbose else [(install, error) for install, error in lacking if not error.has_changed]
    flags = sorted({flag for _, error in lacking for flag in error.flags})
    if len(new) > _FEW:
        for needed in dict.fromkeys(tuple(error.flags) for _, error in new):
            names = ", ".join(install.name for install, error in new if tuple(error.flags) == needed)
            lines.append(textwrap.fill(f"These need {' and '.join(needed)}: {names}", **_WRAPPED))
        lines.append(f"  They have:{_indented(summarized((one.name, error.findings) for one, error in new))}")
        lacking = [(install, error) for install, error in lacking if error.has_changed]
    lines += [f"  {error.message}" for _, error in lacking]
    lines += [f"  -> read them, then repeat the command in a terminal with {' '.join(flags)}"] if flags else []
    return ["Left out:", *lines] if lines else []


def summary(steps: Sequence[Step], failures: Sequence[Failure], *, verbose: bool) -> str:
    """What is about to happen. What needs reading comes last, next to the question."""
    changing = [step for step in steps if step.changes_folder]
    asked = [(step.if_agreed, _changed_consent(step)) for step in steps if step.if_agreed and step.needs_only_a_yes]
    installs = [step.install for step in [*changing, *(step for step, _ in asked)]]
    if len(installs) == 1:
        lines = [*map(_in_full, changing), *("\n  ".join([_in_full(step), *changes]) for step, changes in asked)]
    else:
        lines = [f"For {_places(installs)}:"] if installs else []
        lines += _each_allowed([_described(step.install) for step in changing], changing, verbose=verbose)
        lines += ["\n  ".join([_described(step.install), *allowed_lines(step), *changes]) for step, changes in asked]
    return "\n".join(
        [*lines, *_left_out([step for step in steps if not step.needs_only_a_yes], failures, verbose=verbose)]
    )


def question(ready: int, possible: int, *, is_single: bool, has_changes: bool) -> str:
    """`ready` skills need only a yes; the rest of the `possible` ones lack consent."""
    consent = ", and allow what needs your consent" if has_changes else ""
    asked = f"Install {'it' if is_single else counted(ready, 'skill')}{consent}?"
    if possible == ready:
        return f"{asked} [y/N]"
    more = f"`allow` gives your consent for the {possible - ready:,} left out for want of it"
    return f"{asked} Or {more}. [y/N/allow]" if ready else f"The answer {more}. [N/allow]"


class Report:
    """The result of an `add`, from its steps as they ended."""

    def __init__(
        self, call: Call, installers: dict[str, Installer], steps: list[Step], failures: list[Failure]
    ) -> None:
        self._call, self._installers, self._steps, self._failures = call, installers, steps, failures
        self._done = [step for step in steps if step.changes_folder]

    def of_one(self) -> Result:
        if not self._steps:  # The only skill that it meant is in a lock, and not installed.
            return self.of_many(was_asked=False)
        step = self._steps[0].or_raise()
        record = step.install.record
        if step.action == KEEP:
            state = "is up to date" if self._call.args.update else "is already installed"
            text = f"{record.reference}{record.via} {state}, at {record.short_version}, in {step.install.folder}"
        else:
            text = f"{self._outcome(step).title()} {_in_full(step)}{kept_in(step.backup)}"
        return Result("\n  ".join([text, *self._remarks()]), {**self._row(step), **self._data()})

    def of_many(self, *, was_asked: bool) -> Result:
        """What the summary has shown is not listed again."""
        verbose, shown = self._call.args.verbose, [] if was_asked else self._done
        heads = [f"{self._outcome(step).title()} {_described(step.install)}" for step in shown]
        lines = _each_allowed(heads, shown, verbose=verbose)
        lines += [f"{step.install.name}:{kept_in(step.backup)}" for step in self._done if step.backup]
        lines += _left_out(self._steps, self._failures, verbose=verbose)
        errors = [*self._failures, *(step for step in self._steps if step.error)]
        counts = Counter(self._outcome(step) for step in self._steps if not step.error)
        same = "up to date" if self._call.args.update else "already installed"
        words = {"installed": "installed", "updated": "updated", "unchanged": same}
        totals = [f"{counts[key]:,} {word}" for key, word in words.items() if counts[key]]
        totals += [f"{len(errors):,} left out"] if errors else []
        where = f"; see {_places([step.install for step in self._done])}" if self._done else ""
        lines.append(", ".join(totals) + where if totals else "Nothing to do: no skill was chosen or is installed.")
        return Result("\n".join([*lines, *self._remarks()]), self._data(), 1 if errors else 0)

    def _outcome(self, step: Step) -> str:
        if not step.changes_folder:
            return "failed" if step.error else "unchanged"
        was_known = step.action == REPLACE or step.install.name in self._installers[step.install.scope].scope.versions
        return "updated" if self._call.args.update and was_known else "installed"

    def _row(self, step: Step) -> dict[str, Any]:
        row = {**step.install.as_json(), "outcome": self._outcome(step), "folder": step.install.folder}
        row.update(hosts=list(step.install.hosts), backup=step.backup or None)
        row["allowed"] = [str(finding) for _, findings in step.allowed for finding in findings]
        if step.error:
            row.update(error=step.error.message, needs=step.error.flags if isinstance(step.error, ConsentError) else [])
        return row

    def _data(self) -> dict[str, Any]:
        failed = [
            {"ref": one.subject, "outcome": "failed", "error": one.error.message, "needs": []} for one in self._failures
        ]
        return {"skills": [*map(self._row, self._steps), *failed]}

    def _remarks(self) -> list[str]:
        remarks = []
        for name, installer in self._installers.items():
            installs, lock = [step.install for step in self._done if step.install.scope == name], installer.scope.lock
            if installs and lock:
                remarks.append(f"Recorded in {lock.path}{'; commit that file' * (name == PROJECT)}.")
                if version_for([install.as_json() for install in installs]) > 1:
                    remarks.append(
                        "Singular 1.0 cannot read this lock: whoever shares it has to run `singular update`."
                    )
        return remarks + self._other_hosts()

    def _other_hosts(self) -> list[str]:
        """Name the hosts in which Singular is set up, and which will not find these skills."""
        args, installs = self._call.args, [step.install for step in self._steps if not step.error]
        if args.host or args.update or not installs:
            return []
        scope = self._installers[installs[0].scope].scope
        places, hosts = scope.places, hosts_set_up(self._call.context.environment)
        unserved: set[str] = set()
        for names in places.hosts_by_folder.values():
            unserved.update(names if any(set(names).isdisjoint(install.hosts) for install in installs) else ())
        if not (
            hosts := [host for host in hosts if host.name in unserved and scope.name not in host.shares_claude_skills]
        ):
            return []
        flags = shlex.join(["--host", *(host.name for host in hosts)])
        return [
            f"Singular is also set up in {', '.join(host.title for host in hosts)}; to install there too, add {flags}."
        ]
