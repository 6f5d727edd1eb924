"""The install plan that `add`, `sync` and `remove` share: `plan` turns skills into steps, and `apply` carries them out.

A skill that is refused becomes a step with its error, and does not stop the others.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import time
from collections.abc import Container, Iterable, Sequence
from typing import NamedTuple

from singular.hosts import host_named
from singular.remote.actions.admission import ConsentError, admit, listed_differences
from singular.remote.installed.batch import Batch, install_lock
from singular.remote.installed.installs import USER, Install
from singular.remote.installed.scopes import Scope
from singular.remote.installed.store import keep_tree, stored_tree
from singular.remote.records import Fetched
from singular.remote.sources.registered import source_named
from singular.system.errors import SingularError
from singular.system.trees import remove_tree
from singular.trust.consent import FLAGS, changes_since, fingerprints
from singular.trust.inspection import SETTINGS, Finding, Grant
from singular.trust.references import without_credentials

INSTALL, REPLACE, REMOVE, KEEP, REFUSE = "install", "replace", "remove", "keep", "refuse"


class Step(NamedTuple):
    """What is to happen to one skill, or, after `apply`, what has happened."""

    action: str
    install: Install
    error: SingularError | None = None  # Why it is refused.
    allowed: Sequence[tuple[str, Sequence[Finding]]] = ()  # What needed consent, by what gave it.
    inspected: bytes = b""  # The digest of the very bytes that were inspected.
    edited: bool = False
    backup: str = ""  # Where `apply` kept the local edits.
    completed: Install | None = None  # A kept skill's record, with what it lacked.
    if_agreed: Step | None = None  # What a refusal for want of consent becomes, if the user gives it.

    @property
    def changes_folder(self) -> bool:
        return self.action not in (KEEP, REFUSE)

    @property
    def needs_only_a_yes(self) -> bool:
        """Whether it lacks consent to changes in a skill that is installed, which the answer to `add` gives."""
        return bool(self.if_agreed and self.if_agreed.action == REPLACE)

    def or_raise(self) -> Step:
        if self.error:
            raise self.error
        return self


class Failure(NamedTuple):
    """A word or skill that came to no step."""

    subject: str
    error: SingularError

    @classmethod
    def of_word(cls, word: str, error: SingularError) -> Failure:
        return cls(without_credentials(word), error)


class Installer:
    """Plans and makes changes in one scope, with what the command line allows."""

    def __init__(self, scope: Scope, *, force: bool, allowed_tiers: Container[str] = ()) -> None:
        self.scope, self._force, self._allowed_tiers = scope, force, allowed_tiers
        self._environment = scope.context.environment

    def reread_scope(self) -> Scope:
        """Read the records again, as another command may have changed them during a download or a question."""
        self.scope = Scope(self.scope.context, self.scope.lock)
        return self.scope

    def plan(self, skills: Iterable[Fetched | Install], hosts: Sequence[str] = ()) -> list[Step]:
        """Plan to install each download, also for `hosts`, and to remove each `Install`. No two may share a folder."""
        steps = []
        for skill in skills:
            install = self.scope.install_of(skill, hosts) if isinstance(skill, Fetched) else skill
            action = REMOVE if install is skill else REPLACE if os.path.lexists(install.folder) else INSTALL
            try:
                step = Step(action, install, edited=self.require_changeable(install, action))
                if isinstance(skill, Fetched):
                    findings = admit(skill, self._grants(install))
                    step = self._with_consent(step._replace(inspected=_exact_digest(skill)), findings)
                    # It waits on disk, to bound memory. Every read checks its hash, so it need not be flushed.
                    keep_tree(self._environment, skill, durable=False)
            except SingularError as error:
                step = Step(REFUSE, install, error)
            steps.append(step)
        return steps

    def _grants(self, install: Install) -> list[Grant]:
        """Those of every host that will find the skill, since hosts share folders."""
        places = self.scope.places
        readers = (places.hosts_by_folder[places.real(places.folder_of(host))] for host in install.hosts)
        return sorted({grant for names in readers for name in names for grant in host_named(name).skill_grants})

    def _with_consent(self, step: Step, findings: list[Finding]) -> Step:
        """Consent comes from a flag, a trusted source in the user's config, or this machine's record of the skill."""
        record, own = step.install.record, self.scope.own_record(step.install)
        earlier, source = own.consent if own else {}, source_named(self.scope.context, record.source)
        allowed, consent, wanted = [], {}, {}
        for tier, flag in FLAGS.items():
            if not (found := [finding for finding in findings if finding.tier == tier]):
                continue
            if tier not in self._allowed_tiers and tier == SETTINGS and source and source.trust:
                allowed.append((f"your trust in {source.name}", found))
                continue
            consent[tier] = fingerprints(found)
            if tier in self._allowed_tiers:
                allowed.append((flag, found))
            elif changes := changes_since(earlier.get(tier, {}), found):
                wanted[tier] = changes
        step = step._replace(install=step.install._replace(consent=consent), allowed=allowed)
        if not wanted:
            return step
        lacking = [finding for finding in findings if finding.tier in wanted]
        error = ConsentError(record.reference, wanted, lacking, has_changed=any(tier in earlier for tier in wanted))
        refused = step.install._replace(consent={})
        return Step(REFUSE, refused, error, if_agreed=step)

    def apply(self, steps: Sequence[Step], *, update_lock_file: bool = True) -> list[Step]:
        """Carry out the steps as one batch, and return them as they ended. `sync` never updates the lock file."""
        changing = [step for step in steps if step.changes_folder]
        completed = {step.completed.folder: step.completed for step in steps if step.completed}
        if not changing and not completed:
            return list(steps)
        with install_lock(self.scope.context):
            planned, now = self.scope, self.reread_scope()
            before, after = planned.records.by_folder, now.records.by_folder
            now.records.update({key: one for key, one in completed.items() if after.get(key) == before[key]})
            now.records.save()
            is_adding = update_lock_file and any(step.action != REMOVE for step in changing)
            if is_adding and now.name == USER and now.lock and not now.lock.exists:
                now.start_lock()
            # A batch's staging folder has to be beside its skills.
            batches: dict[tuple[str, bool], list[Step]] = {}
            for step in changing:
                batches.setdefault((os.path.dirname(step.install.folder), self._is_in_lock(step)), []).append(step)
            ended: list[Step] = []
            for (_, is_in_lock), batch in batches.items():
                if self.scope.is_stale or ended:
                    self.reread_scope()
                ended += self._run_batch(batch, planned, update_lock_file and is_in_lock)
        return list({step.install.folder: step for step in [*steps, *ended]}.values())

    def _is_in_lock(self, step: Step) -> bool:
        """False for the removal of a skill whose name the lock gives to another."""
        locked = self.scope.locked.get(step.install.name, step.install)
        return step.action != REMOVE or locked.record.reference == step.install.record.reference

    def require_changeable(self, install: Install, action: str) -> bool:
        """Refuse a change that would lose something of the user's. Returns whether `--force` lets local edits go."""
        folder, is_there = install.folder, os.path.lexists(install.folder)
        if is_there or action != REMOVE:
            self.scope.require_own_folder(install)
        if action != REMOVE:
            self.scope.require_room(install)
        if os.path.islink(folder) or os.path.isfile(folder):
            cause = f"{folder} is now a link or a file, which Singular did not put there"
            raise SingularError(cause, "move it away first")
        edits = self.scope.local_edits(install) if is_there else []
        if edits and not self._force:
            cause = f"{folder} has local edits, so it was left alone{listed_differences(edits)}"
            raise SingularError(cause, "pass --force to go ahead; that keeps a backup")
        return bool(edits)

    def _run_batch(self, steps: list[Step], planned: Scope, update_lock_file: bool) -> list[Step]:
        installs = {step.install.folder: None if step.action == REMOVE else step.install for step in steps}
        scope, lock = self.scope, self.scope.lock if update_lock_file else None
        versions = {step.install.folder: scope.versions.get(step.install.name, []) for step in steps}
        links = {folder: [link for one in known for link in one.links] for folder, known in versions.items()}
        links.update({one.folder: list(one.links) for one in scope.displaced.values() if one.folder in links})
        scope.records.update({one.folder: None for one in scope.displaced.values() if not one.has_own_folder})
        try:
            with Batch(scope.records, installs, lock, links).running() as batch:
                return [self._carry_out(batch, step, planned, update_lock_file) for step in steps]
        except SingularError as error:
            return [Step(REFUSE, step.install, error) for step in steps]

    def _carry_out(self, batch: Batch, step: Step, planned: Scope, update_lock_file: bool) -> Step:
        install = step.install
        try:
            if not update_lock_file and self.scope.locked.get(install.name) != planned.locked.get(install.name):
                raise SingularError("its entry in the lock has changed meanwhile", "run the command again")
            skill = None if step.action == REMOVE else stored_tree(self._environment, install.record)
            if step.action != REMOVE and (not skill or _exact_digest(skill) != step.inspected):
                raise SingularError("its download was removed or replaced meanwhile", "run the command again")
            backup = self._back_up(install) if self.require_changeable(install, step.action) else ""
            batch.put(install.folder, skill.files if skill else [])
        except SingularError as error:
            return Step(REFUSE, install, error)
        return step._replace(backup=backup)

    def _back_up(self, install: Install) -> str:
        """Copy a skill's folder to backups/, and return the copy's path. Backups are the user's to delete."""
        name = f"{install.name}-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
        backup = self._environment.state_path("backups", name)
        try:
            shutil.copytree(install.folder, backup, symlinks=True)
        except OSError:
            remove_tree(backup)
            cause = f"{install.folder} could not be backed up, so it was left alone"
            raise SingularError(cause, "move it yourself") from None
        return backup


def _exact_digest(skill: Fetched) -> bytes:
    """A digest that, unlike the content hash, tells line ends apart. They can change how a host reads a file."""
    return hashlib.sha256(b"".join(hashlib.sha256(file.data).digest() for file in skill.files)).digest()
