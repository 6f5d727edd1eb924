"""What `add` gives to the install plan: which skills its words mean, in which scope, and at which version."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import cached_property
from typing import NamedTuple

from singular.remote.actions import resolve
from singular.remote.actions.admission import require_acceptable
from singular.remote.actions.install import KEEP, Installer, Step
from singular.remote.actions.offers import Offer, offers_at
from singular.remote.actions.selection import Selector, installed_matches, parse_selector
from singular.remote.budget import NetworkBudget
from singular.remote.failures import NoSuchSkillError
from singular.remote.installed.batch import install_lock
from singular.remote.installed.installs import PROJECT, Install, differences
from singular.remote.installed.lock_file import require_project
from singular.remote.installed.pins import Pins
from singular.remote.installed.places import missing_links
from singular.remote.installed.scopes import Scope
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.git_skills import expect
from singular.system.errors import SingularError
from singular.system.text import one_line
from singular.trust.references import Reference, parse_reference, without_credentials

Picker = Callable[[Reference, list[Offer]], list[Offer]]


class Target(NamedTuple):
    """One skill to add, and the name of its scope."""

    scope: str
    reference: Reference


class Failure(NamedTuple):
    """A word or skill that came to no step."""

    subject: str
    error: SingularError

    @classmethod
    def of_word(cls, word: str, error: SingularError) -> Failure:
        return cls(without_credentials(word), error)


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
        if self._update and not (take_all and selector.reference) and (found := self._to_update(selector)) is not None:
            return found
        if not selector.reference and self._update:
            raise SingularError(
                f'"{one_line(given, 200)}" was not installed by Singular', "`singular list` shows what was"
            )
        reference = selector.reference or parse_reference(given)
        if reference.skill:
            return [self._target(reference)]
        if selector.is_glob or take_all:
            self.has_group = True
            offers = offers_at(self._network, reference)
            if not (chosen := [offer for offer in offers if selector.fits(offer.names)]):
                raise NoSuchSkillError(selector.name, str(reference), [offer.reference.skill for offer in offers])
            return [self._target(offer.reference) for offer in chosen]
        offers = []
        with suppress(SingularError):  # A pin may still give its only skill. If not, the fetch says why.
            offers = offers_at(self._network, reference) if pick else []
        if pick and len(offers) > 1:
            self.has_group = True
            return [self._target(offer.reference) for offer in pick(reference, offers)]
        return [Target(self._scopes[0].name, reference)]

    def _to_update(self, selector: Selector) -> list[Target] | None:
        """The installed skills that it means, at the version that it gives. None if there are none."""
        found, asked = installed_matches(self._scopes, selector), selector.reference
        for scope, install in found:
            if selector.is_exactly(install):
                return [Target(scope.name, asked or install.record.parsed)]
        self.has_group = self.has_group or len(found) > 1 or selector.is_glob
        targets = self._present(found)
        if asked:
            targets = [one._replace(reference=asked._replace(skill=one.reference.skill)) for one in targets]
        return targets if found else None

    def _present(self, found: list[tuple[Scope, Install]]) -> list[Target]:
        """Leave out what is only in a lock: a group's update must not install what nobody here has agreed to."""
        for reminder in filter(None, map(Scope.sync_reminder, {scope for scope, _ in found})):
            self._network.note(reminder)
        return [Target(scope.name, one.record.parsed) for scope, one in found if os.path.lexists(one.folder)]

    def _target(self, reference: Reference) -> Target:
        found = installed_matches(self._scopes, Selector(reference)) if self._update else []
        return Target((found[0][0] if found else self._scopes[0]).name, reference)

    def plan(self, targets: Sequence[Target], hosts: Sequence[str] = ()) -> tuple[list[Step], list[Failure]]:
        """Fetch and judge each skill. One that fails does not stop the others."""
        steps: dict[tuple[str, str], Step] = {}
        failures, targets = [], list(dict.fromkeys(targets))
        expect(self._network, (target.reference for target in targets))
        for target in self._network.tracked("Fetching", targets, len(targets)):
            try:
                step = self._step(self.installers[target.scope], target.reference, hosts)
                key, record = (target.scope, step.install.name), step.install.record
                if (first := steps.setdefault(key, step).install.record).content_hash != record.content_hash:
                    cause = f"refused {target.reference}: {first.reference} at {first.short_version} takes its folder"
                    raise SingularError(
                        cause, "only one skill of a name can be installed; use `singular load` for this one"
                    )
            except SingularError as error:
                failures.append(Failure(str(target.reference), error))
        return list(steps.values()), failures

    def _step(self, installer: Installer, reference: Reference, hosts: Sequence[str]) -> Step:
        context = self._network.context
        if installer.scope.name == PROJECT:
            require_project(context.environment)
        skill = self._version(installer.scope, reference)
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

    def _version(self, scope: Scope, reference: Reference) -> Fetched:
        """Fetch the skill. One that is installed or locked keeps its version, or with `--update` its supplier."""
        found = installed_matches([scope], Selector(reference)) if reference.skill else []
        if not found or reference.commit or reference.place:
            return resolve.obtain(self._network, reference, update=self._update, pins=self._pins)
        name = found[0][1].name
        first, last = scope.versions[name][0].record, scope.versions[name][-1].record
        if not self._update:
            return resolve.restore(self._network, first, own=name not in scope.locked)
        skill = resolve.latest_or_packed(self._network, last._replace(branch=first.branch))
        if move := first.tag_move(skill.record):
            again = f"singular add {reference._replace(place=first.branch, is_ref=True)} --update --scope {scope.name}"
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
