"""Choosing what goes into a pack: named skills, repositories and folders, or everything in use."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from singular.remote.actions.admission import require_real_files
from singular.remote.budget import NetworkBudget
from singular.remote.failures import NoSuchSkillError, RefusedError, enforce
from singular.remote.installed.installs import read_installs
from singular.remote.installed.lock_file import project_lock
from singular.remote.installed.pins import Pins
from singular.remote.installed.skill_folders import read_folder, walk
from singular.remote.records import Fetched, SkillVersion
from singular.remote.resolve import obtain, restore, source_for
from singular.remote.sources import repository_layout
from singular.remote.sources.git_skills import GitSkills
from singular.remote.sources.packs import MAX_PACK_SKILLS, PackWriter
from singular.remote.sources.registered import GIT, source_named
from singular.remote.sources.registry import Registry, with_registry_stats
from singular.remote.sources.snapshots import matching_entries, open_snapshot
from singular.skills.frontmatter import decode
from singular.system.errors import SingularError
from singular.trust.references import Reference, parse_reference, slug
from singular.trust.tree import SKILL_FILE, content_hash, skill_file

# The audit route that takes one skill a request is asked about so many of a whole repository's skills.
MAX_OWN_AUDITS = 20
LOCAL_OWNER = "local"


class Packer:
    """A skill that was named must go in. One of many may be left out, and is then listed in `skipped`."""

    def __init__(self, network: NetworkBudget) -> None:
        self._network, self._context = network, network.context
        self._locked = [install.record for install in project_lock(self._context.environment).read()]
        self.writer = PackWriter(network)
        self.skipped: list[str] = []

    def add_everything_in_use(self) -> None:
        own = [*Pins(self._context).distinct(), *(install.record for install in read_installs(self._context))]
        wanted = {_version(record): (record, True) for record in own}
        wanted.update({_version(record): (record, False) for record in self._locked if _version(record) not in wanted})
        for done, (record, is_own) in enumerate(wanted.values(), 1):
            try:
                self._add_one_of_many(restore(self._network, record, own=is_own))
            except SingularError as error:
                if not isinstance(error, RefusedError) and (
                    not record.source or source_named(self._context, record.source)
                ):
                    raise
                self._add_one_of_many(error)
            self._network.progress("Packing", done, len(wanted))
        for text in self._context.settings["pinnedSkills"]:
            try:
                self._add_one_of_many(obtain(self._network, parse_reference(text)))
            except RefusedError as error:
                self._add_one_of_many(error)

    def add_named(self, text: str) -> None:
        path = self._context.environment.expand(text)
        if text.strip() and os.path.isdir(path):
            self._add_many(*self._from_folder(path))
            return
        if text.startswith((".", "~")) or os.path.isabs(text):
            raise SingularError(f"{path} is not a folder", "give a skill's folder, or a folder of skills")
        reference = parse_reference(text)
        if not reference.skill:
            self._add_many(*self._from_repository(reference))
            return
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
        for done, skill in enumerate(skills, 1):
            self._add_one_of_many(skill)
            self._network.progress("Packing", done, total)

    def _add_one_of_many(self, skill: Fetched | SingularError) -> None:
        try:
            if isinstance(skill, SingularError):
                raise skill
            record = skill.record
            registry_stats = (record.source or ("" if record.origin else LOCAL_OWNER), record.installs, record.audit)
            enforce(
                record.reference, self._network.gates.check(record.parsed.repository, record.names, *registry_stats)
            )
            self._add(skill)
        except SingularError as error:
            self.skipped.append(error.message)

    def _from_repository(self, reference: Reference) -> tuple[int, Iterator[Fetched | SingularError]]:
        enforce(reference, self._network.gates.blocked(reference.repository))
        source = source_for(self._network, reference)
        if source and (source.kind != GIT or self._network.forbidden_by):
            entries = matching_entries(self._network, source, reference)
            total, skills = len(entries), map(open_snapshot(self._network, source).fetch, entries)
            return total, self._at_their_pins(reference, skills)
        git = GitSkills(self._network, reference, source)
        offered = git.offered()
        if not offered:
            raise NoSuchSkillError("", str(reference), [])
        fetched = (skill for _, skill in git.fetch_all(offered))
        if not source:
            self._ask_registry(reference, [skill.id for skill in offered])
            fetched = map(self._with_figures, fetched)  # type: ignore[assignment]
        return len(offered), self._at_their_pins(reference, fetched)

    def _at_their_pins(
        self, reference: Reference, skills: Iterator[Fetched | SingularError]
    ) -> Iterator[Fetched | SingularError]:
        """Versions that are pinned or locked go in first, so that the same references mean the same across the gap."""
        pins = {} if reference.commit else Pins(self._context).records
        for skill in skills:
            if isinstance(skill, Fetched):
                pinned = pins.get(skill.record.reference)
                locked = [one for one in self._locked if one.reference == skill.record.reference]
                for record in [*([pinned] if pinned else []), *locked]:
                    try:
                        self._add_one_of_many(restore(self._network, record, own=record is pinned))
                    except SingularError as error:
                        self.skipped.append(error.message)
            yield skill

    def _ask_registry(self, reference: Reference, skills: Sequence[str]) -> None:
        registry = Registry(self._network)
        registry.catalogue_of(reference.owner)
        registry.audit_together(reference.repository, skills)
        for skill in skills[:MAX_OWN_AUDITS]:
            registry.audit_alone(reference.repository, skill)
        if registry.problem:
            self._network.note(f"{registry.problem.message}, so figures may be unknown")

    def _with_figures(self, skill: Fetched | SingularError) -> Fetched | SingularError:
        if isinstance(skill, SingularError):
            return skill
        return skill._replace(record=with_registry_stats(self._network, skill.record, ask=False))

    def _from_folder(self, root: str) -> tuple[int, Iterator[Fetched | SingularError]]:
        """Its skills are called local/FOLDER@skill."""
        paths = (path for path, _ in walk(root, skip=(".git", "node_modules")))
        found = sorted(path.rpartition("/")[0] for path in paths if path.rpartition("/")[2] == SKILL_FILE)
        folders = [""] if "" in found else repository_layout.outermost(found)
        if not folders:
            raise SingularError(f"{root} holds no {SKILL_FILE}", "give a skill's folder, or a folder of skills")
        name = os.path.basename(os.path.realpath(root))
        return len(folders), (_local_skill(root, name, folder) for folder in folders)


def _version(record: SkillVersion) -> tuple[str, str, str]:
    return record.reference, record.commit, record.content_hash


def _local_skill(root: str, name: str, folder: str) -> Fetched | SingularError:
    try:
        files = read_folder(os.path.join(root, folder))
    except SingularError as error:
        return error
    document = skill_file(files)
    skill = repository_layout.listed(folder, decode(document.data), name) if document else None
    if not skill or not skill.id:
        return SingularError(
            f"{os.path.join(root, folder)} has no regular {SKILL_FILE}, or no name that can be spelled"
        )
    reference = f"{LOCAL_OWNER}/{slug(name) or 'skills'}@{skill.id}"
    return Fetched(SkillVersion(reference, skill.name, content_hash(files), path=folder), files)
