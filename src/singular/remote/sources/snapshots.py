"""Snapshots: the local copy of each source, as a pack: the imported file, or what the source last held.

Ranking uses the snapshot, and so does a hook that lacks the credentials or the network to ask the source.
"""

from __future__ import annotations

from collections.abc import Iterator

from singular.config.environment import Environment
from singular.remote.budget import NetworkBudget
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources.packs import Pack, PackEntry, PackWriter
from singular.remote.sources.registered import GIT, Source
from singular.remote.sources.repository_layout import match_rank
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.files import Replacement, open_regular
from singular.trust.references import Reference, parse_reference

PACKS_FOLDER = "packs"
# A copy does not record what its repository calls the default branch.
_DEFAULT_BRANCHES = ["HEAD", "main", "master"]


class _OpenSnapshots(dict[tuple[str, str], Pack]):
    """The snapshots that a command has opened, by source name and pack checksum."""


def snapshot_path(environment: Environment, source: Source) -> str:
    key = source.sha256[:32] or short_key(f"{source.name} {source.kind} {source.url}")
    return environment.state_path(PACKS_FOLDER, f"{key}.zip")


def open_snapshot(network: NetworkBudget, source: Source) -> Pack:
    opened, key = network.shared(_OpenSnapshots), (source.name, source.sha256)
    if key not in opened:
        try:
            stream = network.enter_context(open_regular(snapshot_path(network.environment, source)))
            opened[key] = Pack(stream, f"the copy of {source.name}", source.name)
        except (OSError, SingularError):
            next_step = f"run `singular sources add {source.url}` again, or `singular sources remove {source.name}`"
            raise SingularError(f"the copy of the source {source.name} is missing or damaged", next_step) from None
    return opened[key]


def entries_of(network: NetworkBudget, source: Source, reference: Reference) -> list[PackEntry]:
    """The snapshot's skills from the reference's repository, and from its commit, branch or tag if it gives one."""
    return [
        entry
        for entry in open_snapshot(network, source).entries
        if entry.record.reference.startswith(f"{reference.repository}@")
        and reference.commit in ("", entry.record.commit)
        and _url_folder(reference, entry.record) is not None
    ]


def _url_folder(reference: Reference, record: SkillVersion) -> str | None:
    """The folder that the reference's URL names, or None if the URL is for another version than `record`."""
    if not reference.place:
        return ""
    first = reference.place.partition("/")[0]
    names = [first] if first.lower() == record.commit else [record.branch] if record.branch else _DEFAULT_BRANCHES
    for name in names:
        if reference.place == name or (not reference.is_ref and reference.place.startswith(f"{name}/")):
            return reference.place[len(name) + 1 :]
    return None


def matching_entries(network: NetworkBudget, source: Source, reference: Reference) -> list[PackEntry]:
    """The snapshot's skills that the reference names, best match first."""
    entries = [
        entry
        for entry in entries_of(network, source, reference)
        if not (folder := _url_folder(reference, entry.record)) or f"{entry.record.path}/".startswith(f"{folder}/")
    ]
    if not reference.skill:
        return entries
    ranks = [match_rank(reference.skill, entry.record.name, entry.record.path) for entry in entries]
    return [entries[at] for _, at in sorted((rank, at) for at, rank in enumerate(ranks) if rank is not None)]


def take_snapshot(network: NetworkBudget, source: Source) -> Source:
    """Read a repository or index and replace its snapshot. A new source gets the owners of the skills found."""
    writer = PackWriter(network)
    owners, skipped = set(), []
    for skill in _live_skills(network, source):
        try:
            if isinstance(skill, SingularError):
                raise skill
            owner = skill.record.parsed.owner
            if source.owners and owner not in source.owners:
                raise SingularError(f"{skill.record.reference} is of an owner that it did not claim when it was added")
            writer.add(skill)
            owners.add(owner)
        except SingularError as error:
            skipped.append(error.message)
            network.note(f"{source.name}: skipped: {error.message}")
    if not owners and not source.owners:
        raise SingularError(f"{source.url} offers no usable skill" + (f": {skipped[0]}" if skipped else ""))
    with Replacement(snapshot_path(network.environment, source)) as file:
        writer.write(file)
    network.shared(_OpenSnapshots).pop((source.name, source.sha256), None)
    return source._replace(owners=source.owners or tuple(sorted(owners)))


def _live_skills(network: NetworkBudget, source: Source) -> Iterator[Fetched | SingularError]:
    label = f"Reading {source.name}"
    if source.kind == GIT:
        from singular.remote.sources.git_skills import GitSkills

        git = GitSkills(network, parse_reference(source.repository), source)
        offered = git.offered()
        return network.tracked(label, (result for _, result in git.fetch_all(offered)), len(offered))
    from singular.remote.sources.well_known import WellKnownIndex

    index = WellKnownIndex(network, source)
    return network.tracked(label, index.fetch_all(), len(index.entries))
