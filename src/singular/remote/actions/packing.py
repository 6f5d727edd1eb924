"""Choosing what goes into a pack: named skills, repositories and folders, or everything in use."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from itertools import chain

from singular.remote.actions.admission import require_real_files
from singular.remote.actions.resolve import obtain, obtain_all, or_error, restore, restore_all
from singular.remote.budget import NetworkBudget
from singular.remote.failures import RefusedError, enforce
from singular.remote.installed.installs import PROJECT
from singular.remote.installed.pins import Pins
from singular.remote.installed.scopes import Scope
from singular.remote.installed.skill_folders import read_folder, walk
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.packs import MAX_PACK_SKILLS, PackWriter
from singular.remote.sources.repository_layout import outermost, parse_skill
from singular.remote.sources.suppliers import exact_version, has_lost_source
from singular.system.errors import SingularError
from singular.trust.names import slug
from singular.trust.references import Reference, parse_reference
from singular.trust.tree import SKILL_FILE, content_hash, skill_file

LOCAL_OWNER = "local"


class Packer:
    """Fills a pack. A skill given by name must go in; any other that fails is listed in `skipped`."""

    def __init__(self, network: NetworkBudget, scopes: Sequence[Scope]) -> None:
        self._network, self._context, self._scopes = network, network.context, scopes
        self._locked = [install.record for scope in scopes for install in scope.locked.values()]
        self.writer = PackWriter(network)
        self.skipped: list[str] = []

    def add_everything_in_use(self, scope_name: str | None) -> None:
        """Add what is locked, installed or pinned. Pins are the user's; with no scope named, all projects count."""
        pins = Pins(self._context)
        installs = [one for scope in self._scopes for one in scope.recorded] if scope_name else pins.installs
        own = [*(pins.distinct() if scope_name != PROJECT else ()), *(install.record for install in installs)]
        wanted = {exact_version(record): record for record in own}
        wanted.update({exact_version(record): record for record in self._locked if exact_version(record) not in wanted})
        restored = restore_all(self._network, wanted.values(), set(own))
        for record, skill in self._network.tracked("Packing", restored, len(wanted)):
            if not isinstance(skill, (Fetched, RefusedError)) and not has_lost_source(self._network, record):
                raise skill
            self._add_or_skip(skill)
        for text in self._context.settings["pinnedSkills"] if scope_name != PROJECT else ():
            try:
                self._add_or_skip(obtain(self._network, parse_reference(text)))
            except RefusedError as error:
                self._add_or_skip(error)

    def add_named(self, text: str) -> None:
        path = self._context.environment.expand(text)
        if text.strip() and os.path.isdir(path):
            self._add_folder(path)
        elif text.startswith((".", "~")) or os.path.isabs(text):
            raise SingularError(f"{path} is not a folder", "give a skill's folder, or a folder of skills")
        elif (reference := parse_reference(text)).skill:
            self._add_skill(reference)
        else:
            self._add_repository(reference)

    def _add_skill(self, reference: Reference) -> None:
        # A lock's version goes in too, or `sync` could not restore it from this pack.
        is_plain = not reference.commit and not reference.place
        locked = [one for one in self._locked if one.reference == reference.short.lower() and is_plain]
        if not locked or Pins(self._context).find(reference):
            self._add(obtain(self._network, reference))
        for record in locked:
            self._add(restore(self._network, record, own=False))

    def _add(self, skill: Fetched) -> None:
        require_real_files(skill)
        self.writer.add(skill)

    def _add_many(self, total: int, skills: Iterator[Fetched | SingularError]) -> None:
        if total > MAX_PACK_SKILLS:
            raise SingularError(f"that is more than one pack's limit of {MAX_PACK_SKILLS:,} skills", "make several")
        for skill in self._network.tracked("Packing", skills, total):
            self._add_or_skip(skill)

    def _add_or_skip(self, skill: Fetched | SingularError) -> None:
        try:
            if isinstance(skill, SingularError):
                raise skill
            record = skill.record
            supplied = (record.source or ("" if record.origin else LOCAL_OWNER), record.installs, record.audit)
            enforce(record.reference, self._network.gates.check(record.parsed.repository, record.names, *supplied))
            self._add(skill)
        except SingularError as error:
            self.skipped.append(error.message)

    def _add_repository(self, reference: Reference) -> None:
        """Add a repository's skills. Pinned and locked versions go first, so that references mean the same offline."""
        offered, current = obtain_all(self._network, reference)
        pins, names = {} if reference.commit else Pins(self._context).records, set(offered)
        pinned = [record for key, record in pins.items() if key in names]
        earlier = [*pinned, *(record for record in self._locked if record.reference in names)]
        restored = (skill for _, skill in restore_all(self._network, earlier, set(pinned)))
        self._add_many(len(offered), chain(restored, current))

    def _add_folder(self, root: str) -> None:
        """Add the skills in a folder on this machine, which are called local/FOLDER@skill."""
        paths = (path for path, _ in walk(root, skip=(".git", "node_modules")))
        found = sorted(path.rpartition("/")[0] for path in paths if path.rpartition("/")[2] == SKILL_FILE)
        folders = [""] if "" in found else outermost(found)
        if not folders:
            raise SingularError(f"{root} holds no {SKILL_FILE}", "give a skill's folder, or a folder of skills")
        name = os.path.basename(os.path.realpath(root))
        self._add_many(len(folders), (or_error(_local_skill, root, name, folder) for folder in folders))


def _local_skill(root: str, name: str, folder: str) -> Fetched:
    path = os.path.join(root, folder)
    files = read_folder(path)
    document = skill_file(files)
    skill = parse_skill(folder, document.data, name) if document else None
    if not skill or not skill.id:
        raise SingularError(f"{path} has no regular {SKILL_FILE}, or no name that can be spelled")
    reference = f"{LOCAL_OWNER}/{slug(name) or 'skills'}@{skill.id}"
    return Fetched(SkillVersion(reference, skill.name, content_hash(files), path=folder), files)
