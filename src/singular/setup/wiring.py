"""Planning a change to one host file, then making it and noting it in the ledger. A dry run is the plan alone."""

from __future__ import annotations

import os
from collections.abc import Mapping
from itertools import chain, repeat
from typing import Any, NamedTuple

from singular.config.environment import Environment
from singular.config.project_links import ProjectLinkError, require_safe_links
from singular.hosts.host import Host
from singular.setup.entries import replacing, upgraded
from singular.setup.host_files.ledger import Ledger, Made
from singular.setup.host_files.targets import SCOPES, SERVER, Target, hooks_among, targets_of
from singular.setup.splice import SpliceError, value_at, with_new_value, with_value, without_value
from singular.system.cache import short_key
from singular.system.errors import SingularError, describe_os_error
from singular.system.files import read_bytes, remove_abandoned, write_atomically
from singular.system.paths import ancestors
from singular.system.trees import remove_if_empty

# Claude Code's own file grows with its history.
MAX_HOST_FILE_BYTES = 64 * 1024 * 1024

INSTALLED, ALREADY_INSTALLED, UPDATED = "INSTALLED", "ALREADY-INSTALLED", "UPDATED"
UNINSTALLED, NOT_INSTALLED, FAILED = "UNINSTALLED", "NOT-INSTALLED", "FAILED"


class Change(NamedTuple):
    """A change to one host file: its text `before` and `after`, and the entries by slot. None stands for no file."""

    target: Target
    status: str
    note: str = ""
    before: str | None = None
    after: str | None = None
    old_entries: Mapping[str, Any] = {}
    new_entries: Mapping[str, Any] = {}
    made: Made = Made()


def read_text(path: str) -> str | None:
    try:
        return read_bytes(path, MAX_HOST_FILE_BYTES).decode("utf-8")
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise SpliceError("it is not saved as UTF-8") from None
    except OSError as error:
        raise SpliceError(f"it cannot be read: {error.strerror}") from error


def read_entries(target: Target) -> dict[str, Any]:
    return target.entries(read_text(target.path) or "")


def our_entries(target: Target) -> dict[str, Any]:
    """A broken file has none."""
    try:
        return target.our_entries(read_text(target.path) or "")
    except SpliceError:
        return {}


def has_entry(target: Target) -> bool:
    try:
        return bool(read_entries(target))
    except SpliceError:
        return False


def has_hooks(host: Host, environment: Environment) -> bool:
    """Whether the host runs Singular's hooks here: the user's, this project's or the plugin's."""
    targets = (target for scope in SCOPES for target in targets_of(host, environment, scope))
    return any(hooks_among(our_entries(target)) for target in targets) or bool(host.plugin_with_hooks(environment))


def snippet(target: Target, entries: Mapping[str, Any]) -> str:
    """The entries alone, in the file's syntax."""
    text = ""
    try:
        for slot, entry in entries.items():
            text = with_value(target.syntax, text, target.place(text, slot), entry)[0]
    except SpliceError:
        return str(next(iter(entries.values())))
    return text


def link_refusal(target: Target, environment: Environment) -> Change | None:
    """A failed change if `target` is a project's file behind an unsafe symlink."""
    try:
        if project := target.project(environment):
            require_safe_links(environment, target.path, project)
            _require_host_file(target)
    except ProjectLinkError as error:
        return Change(target, FAILED, f"left as it is, because {error.message}; {error.next_step}")
    return None


def _require_host_file(target: Target) -> None:
    """Refuse a link to an unrelated file of the same name, such as an application's own `config.yaml`."""
    links = [path for path in (target.path, os.path.dirname(target.path)) if os.path.islink(path)]
    try:
        document = links and value_at(target.syntax, read_text(target.path) or "", ())
    except SpliceError:
        return  # It is left alone for that reason.
    if document and target.is_all_ours and not our_entries(target):
        raise ProjectLinkError(links[0], "leads to an unrelated file")
    key = target.place("", target.slots[0])[0]
    if document and key not in document:
        raise ProjectLinkError(links[0], f'leads to an unrelated file, which has no "{key}"')


def plan_install(target: Target, wanted: dict[str, Any], ledger: Ledger, force: bool) -> Change:
    """Add the entries that are missing. One that differs stays without `force`, but for an earlier release's server."""
    try:
        before = read_text(target.path)
        old = target.entries(before or "")
        fresh, kept = dict(wanted), dict(old)
        if SERVER in wanted and target.is_ours(SERVER, old.get(SERVER)):
            fresh[SERVER], kept[SERVER] = (merge(old[SERVER], wanted[SERVER]) for merge in (replacing, upgraded))
        new = {**old, **fresh} if force else {**fresh, **kept}
        is_as_wanted = all(new[slot] == entry for slot, entry in fresh.items())
        note = "" if is_as_wanted else "its entry differs from what would be written; --force replaces it"
        if new == old and not force:
            return Change(target, ALREADY_INSTALLED, note, before, before, old, old)
        after, made = _spliced(target, before, old, new, ledger.made_for(target.path) if old else None)
    except SpliceError as error:
        return Change(target, FAILED, f"left as it is, because {error}", new_entries=wanted)
    return Change(target, UPDATED if old else INSTALLED, note, before, after, old, new, made)


def _spliced(
    target: Target, before: str | None, old: dict[str, Any], new: dict[str, Any], made: Made | None
) -> tuple[str, Made]:
    text, containers = before or "", []
    for slot, count in zip(target.slots, chain(made.containers if made else (), repeat(0))):
        if slot in old and old[slot] != new[slot]:
            text, count = with_new_value(target.syntax, text, target.place(text, slot), new[slot], count)
        elif slot in new and slot not in old:
            text, count = with_value(target.syntax, text, target.place(text, slot), new[slot])
        containers.append(count)
    missing = sum(not os.path.exists(path) for path in ancestors(os.path.realpath(target.path)))
    return text, Made(tuple(containers), made.paths if made else missing)


def plan_removal(target: Target, ledger: Ledger, environment: Environment, *, force: bool = False) -> Change:
    if refusal := link_refusal(target, environment):
        return refusal if has_entry(target) else Change(target, NOT_INSTALLED)
    made = ledger.made_for(target.path)
    try:
        before = read_text(target.path)
        old = target.entries(before or "")
        if before is None or not old:
            return Change(target, NOT_INSTALLED, "", before, before, made=made if before is None else Made())
        kept = {slot: entry for slot, entry in old.items() if not (force or target.is_ours(slot, entry))}
        note = "its entry of that name is not Singular's; --force removes it" if kept else ""
        if kept == old:
            return Change(target, NOT_INSTALLED, note, before, before, old, old)
        text = before
        for slot, count in reversed(list(zip(target.slots, chain(made.containers, repeat(0))))):
            text = text if slot in kept else without_value(target.syntax, text, target.place(text, slot), count)
    except SpliceError as error:
        return Change(target, FAILED, f"left as it is, because {error}")
    is_gone = not text and (made.paths or target.is_all_ours)
    return Change(target, UNINSTALLED, note, before, None if is_gone else text, old, kept, made)


def apply(change: Change, ledger: Ledger, environment: Environment) -> Change:
    """Make a change, and return it as it turned out. A failure is not raised, since the other hosts go on."""
    target = change.target
    installing = change.status in (INSTALLED, UPDATED)
    if change.status in (FAILED, ALREADY_INSTALLED):
        return change
    try:
        if change.after != change.before:
            change = _back_up(change, ledger, environment)
        if installing:
            ledger.note(target, change.made, change.after or "")
        if change.after != change.before:
            replace_text(target.path, change.before, change.after)
        if not installing:
            if not link_refusal(target, environment):
                _remove_leftovers(change)
            ledger.forget(target)
    except (OSError, SpliceError, SingularError) as error:
        if installing and not has_entry(target):
            _remove_leftovers(change._replace(after=change.before))
            ledger.forget(target)
        reason = describe_os_error(error) if isinstance(error, OSError) else str(error)
        return change._replace(status=FAILED, note=f"left as it is: {reason}", after=change.before)
    return change


def _back_up(change: Change, ledger: Ledger, environment: Environment) -> Change:
    """Keep a copy of the file, if an entry that Singular did not write is about to go."""
    target, kept = change.target, change.new_entries
    going = {slot: entry for slot, entry in change.old_entries.items() if kept.get(slot) != entry}
    are_ours = all(target.is_ours(slot, entry) for slot, entry in going.items())
    if not change.before or (are_ours and not ledger.is_edited(target, change.before)):
        return change
    backup = environment.state_path("host-backups", f"{short_key(change.before)}-{os.path.basename(target.path)}")
    write_atomically(backup, change.before.encode())
    return change._replace(note=f"the earlier file is kept as {backup}")


def replace_text(path: str, before: str | None, after: str | None) -> None:
    """Change a host's file, unless it no longer holds `before`. None stands for no file."""
    # The host takes no lock of ours, and may be running.
    if read_text(path) != before:
        raise SingularError("another program changed it meanwhile", "try again")
    if after is None:
        os.unlink(os.path.realpath(path))
    else:
        write_atomically(path, after.encode("utf-8", "backslashreplace"))


def _remove_leftovers(change: Change) -> None:
    path, *folders = ancestors(os.path.realpath(change.target.path))
    if os.path.isdir(folders[0]):
        remove_abandoned(folders[0], f".{os.path.basename(path)}.")
    if change.after is None:
        for folder in folders[: max(change.made.paths - 1, 0)]:
            remove_if_empty(folder)
