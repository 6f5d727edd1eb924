"""What `add` gives to the install plan: which skills its words mean, in which scope, and at which version."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import NamedTuple

from singular.remote.actions import resolve
from singular.remote.actions.admission import require_acceptable
from singular.remote.actions.install import KEEP, Failure, Installer, Step
from singular.remote.actions.offers import Offer, offers_at
from singular.remote.actions.selection import Selector, installed_as, installed_matches, parse_selector
from singular.remote.budget import NetworkBudget
from singular.remote.failures import NoSuchSkillError
from singular.remote.installed.batch import install_lock
from singular.remote.installed.installs import PROJECT, Install, differences
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.pins import Pins
from singular.remote.installed.places import missing_links
from singular.remote.installed.scopes import Scope
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.read_ahead import expect
from singular.system.errors import SingularError
from singular.system.text import one_line
from singular.trust.references import Reference, parse_reference

Picker = Callable[[Reference, list[Offer]], list[Offer]]


class Target(NamedTuple):
    """One skill to add, and the name of its scope. `is_id` is false for a name as the user typed it.

    `hosts` are for a new skill of a repository that is being updated.
    """

    scope: str
    reference: Reference
    is_id: bool = True
    hosts: tuple[str, ...] = ()


class Adder:
    """Plans one `add`. `installers` has the scopes that `--update` looks in; new skills go to the first."""

    def __init__(self, network: NetworkBudget, installers: Sequence[Installer], *, update: bool = False) -> None:
        network.rechecks_stats = True
        self._network, self._update = network, update
        self.installers = {installer.scope.name: installer for installer in installers}
        self._scopes = [installer.scope for installer in installers]
        # Whether a word stood for a group of skills, even if that came to one.
        self.has_group = False

    def everything_installed(self) -> list[Target]:
        self.has_group = True
        return self._present([(scope, one) for scope in self._scopes for one in scope.installs])

    def targets(self, given: str, *, take_all: bool = False, pick: Picker | None = None) -> list[Target]:
        selector = parse_selector(given)
        targets = self._to_update(selector) if self._update and not (take_all and selector.reference) else None
        if targets is None and self._update and not selector.reference:
            raise SingularError(
                f'"{one_line(given, 200)}" was not installed by Singular', "`singular list` shows what was"
            )
        if targets is None:
            targets = self._to_fetch(selector.reference or parse_reference(given), selector, take_all, pick)
        if not (self._update and selector.implies_head):
            return targets
        # A folder only chooses among installed skills. Each keeps its own branch or tag.
        known = {one.record.reference for scope in self._scopes for one in scope.installs}
        return [
            one._replace(reference=one.reference._replace(place="")) if one.reference.short in known else one
            for one in targets
        ]

    def _to_fetch(self, reference: Reference, selector: Selector, take_all: bool, pick: Picker | None) -> list[Target]:
        if reference.skill:
            found = installed_matches(self._scopes, selector) if self._update else []
            return [Target((found[0][0] if found else self._scopes[0]).name, reference, is_id=False)]
        if selector.is_glob or take_all:
            offers = offers_at(self._network, reference)
            if not (chosen := [offer for offer in offers if selector.fits(offer.names)]):
                raise NoSuchSkillError(selector.name, str(reference), [offer.reference.skill for offer in offers])
            return self._of_offers(reference, chosen)
        offers = []
        with suppress(SingularError):  # A pin may still give its only skill. If not, the fetch says why.
            offers = offers_at(self._network, reference) if pick else []
        if pick and len(offers) > 1:
            return self._of_offers(reference, pick(reference, offers))
        # A URL's branch may have slashes, so a skill that is installed shows only at its end.
        at_end = (scope for scope in self._scopes for one in scope.installs if _ends_in(reference, one.record))
        return [Target(next(at_end, self._scopes[0]).name, reference)]

    def _of_offers(self, place: Reference, offers: list[Offer]) -> list[Target]:
        """In an update, a skill goes wherever it is installed, and a new one where its repository's others are."""
        self.has_group = True
        others = installed_matches(self._scopes, Selector(Reference(place.owner, place.repo))) if self._update else []
        scope, hosts = (others[0][0], others[0][1].hosts) if others else (self._scopes[0], ())
        targets = []
        for offer in offers:
            found = installed_as(self._scopes, offer.reference) if others else []
            installed = [Target(each.name, offer.reference) for each, _ in found]
            targets += installed or [Target(scope.name, offer.reference, hosts=hosts)]
        return targets

    def _to_update(self, selector: Selector) -> list[Target] | None:
        """The installed skills that it means, at the version that it gives. None if there are none."""
        found, asked = installed_matches(self._scopes, selector), selector.reference
        for scope, install in found:
            if selector.is_exactly(install):
                is_versioned = asked and not selector.implies_head
                return [Target(scope.name, asked if asked and is_versioned else install.record.parsed, is_id=False)]
        self.has_group = self.has_group or len(found) > 1 or selector.is_glob
        targets = self._present(found)
        if asked:
            targets = [one._replace(reference=asked._replace(skill=one.reference.skill)) for one in targets]
        return targets if found else None

    def _present(self, found: list[tuple[Scope, Install]]) -> list[Target]:
        """Leave out what is only in a lock, or no longer in it: a group's update is no reason to change either."""
        scopes = {scope for scope, _ in found}
        for reminder in filter(None, map(Scope.sync_reminder, scopes)):
            self._network.note(reminder)
        dropped = {install.folder for scope in scopes for install in scope.dropped}
        present = ((scope, one) for scope, one in found if os.path.lexists(one.folder) and one.folder not in dropped)
        return [Target(scope.name, one.record.parsed) for scope, one in present]

    def plan(self, targets: Sequence[Target], hosts: Sequence[str] = ()) -> tuple[list[Step], list[Failure]]:
        """Fetch and judge each skill. One that fails does not stop the others."""
        steps: dict[tuple[str, str], Step] = {}
        failures, targets = [], list({target[:2]: target for target in targets}.values())
        expect(self._network, (target.reference for target in targets))
        for target in self._network.tracked("Fetching", targets, len(targets)):
            try:
                step = self._step(target, hosts or target.hosts)
                key = (target.scope, step.install.name)
                if (
                    first := steps.setdefault(key, step)
                ).install.record.content_hash == step.install.record.content_hash:
                    continue
                if first.error and not first.if_agreed and not step.error:
                    failures.append(Failure(first.install.record.reference, first.error))
                    steps[key] = step
                else:
                    raise step.error or _folder_taken(target.reference, first.install.record)
            except SingularError as error:
                failures.append(Failure(str(target.reference), error))
        return list(steps.values()), failures

    def _step(self, target: Target, hosts: Sequence[str]) -> Step:
        context, installer, reference = self._network.context, self.installers[target.scope], target.reference
        if installer.scope.name == PROJECT:
            require_project(context.environment)
        skill = self._version(installer.scope, target)
        # Another command's batch may be under way. With a state folder that cannot be written, there is none.
        with install_lock(context) if os.access(context.environment.state_dir, os.W_OK) else nullcontext():
            scope = installer.reread_scope() if installer.scope.is_stale else installer.scope
            install = scope.install_of(skill, hosts)
            scope.require_own_folder(install)
            if os.path.lexists(install.folder) and (kept := self._kept(scope, install, reference)):
                return kept
            return installer.plan([skill], hosts)[0]

    @cached_property
    def _pins(self) -> Pins:
        return Pins(self._network.context)

    def _version(self, scope: Scope, target: Target) -> Fetched:
        """Fetch the skill. One that is installed or locked keeps its version, or with `--update` its supplier."""
        reference = target.reference
        is_loose = reference.skill and not target.is_id
        found = installed_matches([scope], Selector(reference)) if is_loose else installed_as([scope], reference)
        if not found or reference.commit or reference.place:
            return resolve.obtain(self._network, reference, update=self._update, pins=self._pins)
        held = found[0][1]
        first, last = held.record, (scope.own_record(held) or held).record
        if not self._update:
            return resolve.restore(self._network, first, own=held != scope.locked.get(held.name))
        skill = resolve.latest_or_packed(self._network, last._replace(branch=first.branch))
        if move := first.tag_move(skill.record):
            again = f"singular add {reference.repository}#{first.branch} --update --scope {scope.name}"
            raise SingularError(f"{first.reference} stays as it is: {move}", f"if you expected that, run `{again}`")
        return skill

    def _kept(self, scope: Scope, install: Install, asked: Reference) -> Step | None:
        """The step that leaves a folder as it is, if it already holds this version for these hosts."""
        known, record = scope.versions[install.name][0], install.record
        present = known.record
        if move := present.tag_move(record):
            self._network.note(f"{record.reference}: {move}")
        if present.content_hash != record.content_hash and not self._update:
            already = f"{record.reference} is already installed, at {present.short_version}"
            raise SingularError(already, "pass --update to change that")
        is_in_place = present.content_hash == record.content_hash and not differences(install)
        has_other_ref = self._update and bool(asked.place) and (present.branch != record.branch or bool(move))
        if not is_in_place or has_other_ref or known.hosts != install.hosts or missing_links(install):
            return None
        if scope.lock and self._is_lock_behind(scope, record, install.name, asked):
            return None
        require_acceptable(scope.context.environment, install)
        return Step(KEEP, install._replace(record=present._replace(source=present.source or record.source)))

    def _is_lock_behind(self, scope: Scope, record: SkillVersion, name: str, asked: Reference) -> bool:
        """Whether the entry of a skill whose files are right is missing, or holds a commit that has to be replaced."""
        locked = scope.locked.get(name)
        if not locked or not self._update or locked.record.commit == record.commit:
            return not locked
        return bool(asked.commit) or resolve.is_rewritten(self._network, locked.record)


def _ends_in(reference: Reference, record: SkillVersion) -> bool:
    return reference.repository == record.parsed.repository and reference.place.endswith(f"/{record.path}")


def _folder_taken(reference: Reference, first: SkillVersion) -> SingularError:
    cause = f"refused {reference}: {first.reference} at {first.short_version} takes its folder"
    return SingularError(cause, "only one skill of a name can be installed; `singular load` still gives the other")
