"""Adding and removing sources. Everything is checked before config.json changes."""

from __future__ import annotations

import os
import re
import shutil
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from singular.config.context import Context
from singular.config.editing import editing_config
from singular.remote.budget import NetworkBudget
from singular.remote.catalogue.index_writer import sources_index
from singular.remote.failures import BROKEN, NOT_FOUND, PRIVATE, UnavailableError
from singular.remote.records import GITHUB, github_url
from singular.remote.sources import registered
from singular.remote.sources.packs import Pack
from singular.remote.sources.registered import (
    GIT,
    INDEX,
    MAX_SOURCES,
    PACK,
    Source,
    registered_sources,
    source_from,
    source_named,
)
from singular.remote.sources.snapshots import PACKS_FOLDER, snapshot_path, take_snapshot
from singular.remote.sources.well_known import INDEX_FILES
from singular.system.errors import SingularError, UsageError
from singular.system.files import Replacement, open_regular, remove_abandoned, remove_file
from singular.trust.names import slug


def locate(context: Context, given: str) -> tuple[str, list[str]]:
    """The URL or absolute path that `given` means, and the kinds of source to try there."""
    given = given.strip()
    path = context.environment.expand(unquote(given[len("file://") :]) if given.startswith("file://") else given)
    for ending in INDEX_FILES:
        given, path = given.removesuffix(f"/{ending}"), path.removesuffix(os.sep + os.path.normpath(ending))
    if given and os.path.isdir(path):
        return path, [INDEX] if any(os.path.lexists(os.path.join(path, file)) for file in INDEX_FILES) else [GIT]
    if given and os.path.lexists(path):
        return path, [PACK]
    if ("://" not in given and not registered.SCP_FORM.fullmatch(given)) or given.startswith("file://"):
        if re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*/[._]?[A-Za-z0-9][\w.-]*", given) and not given.endswith(".zip"):
            return github_url(given.removesuffix(".git")), [GIT]
        next_step = "give a git URL, an index or a pack"
        raise SingularError("there is no such file or folder, and it is not a URL", next_step)
    if problem := registered.url_problem(given):
        raise SingularError(f"that URL cannot be a source: {problem}")
    url = given.rstrip("/")
    if url.lower().endswith(".zip"):
        raise SingularError("a pack is added from a file", "download it, then run `singular sources add FILE`")
    is_git = not url.startswith("http") or url.endswith(".git") or url.startswith(GITHUB)
    return url, [GIT] if is_git else [INDEX, GIT]


def add_source(network: NetworkBudget, url: str, kinds: list[str], name: str, sha256: str, *, trust: bool) -> Source:
    """Register a source, trying each of `kinds`. One with the same URL, or a pack with that `name`, is replaced."""
    if name and not registered.NAME.fullmatch(name):
        raise UsageError("--name must be up to 64 lower-case letters, digits, dots and hyphens")
    if sha256 and kinds != [PACK]:
        raise UsageError("--sha256 is for a pack file")
    broken = None
    for kind in kinds:
        source = _new_source(network.context, url, kind, name, trust)
        try:
            source = _import_pack(network, source, sha256) if kind == PACK else _snapshot(network, source)
            break
        except UnavailableError as error:
            if kind == kinds[-1] or error.state not in (NOT_FOUND, PRIVATE, BROKEN):
                # A damaged index is a more useful error than that its server has no git repository.
                raise broken or error from None
            broken = error if error.state == BROKEN else None
    try:
        replaced = _register(network.context, source, named=bool(name))
    except BaseException:
        _remove_unused(network.context, [source])
        raise
    _remove_unused(network.context, replaced)
    sources_index(network, rebuild=True)
    return source


def remove_source(network: NetworkBudget, given: str) -> list[str]:
    """Remove the sources with this name or URL, even invalid ones, and return their names."""
    spellings = (given, given.rstrip("/"), network.environment.expand(given))
    with editing_config(network.context) as config:
        entries = config["sources"]
        named = [entry for entry in entries if entry.get("name") == given]
        gone = named or [entry for entry in entries if entry.get("url") in spellings]
        if not gone:
            known = ", ".join(str(entry.get("name")) for entry in entries)
            raise SingularError("there is no such source", f"there are: {known}" if known else "none is registered")
        config["sources"] = [entry for entry in entries if entry not in gone]
    _remove_unused(network.context, _valid_sources(gone))
    if len(_valid_sources(network.context.settings["sources"])) == len(network.context.settings["sources"]):
        sources_index(network, rebuild=True)
    return [str(entry.get("name")) for entry in gone]


def _valid_sources(entries: list[dict[str, object]]) -> list[Source]:
    sources = []
    for entry in entries:
        with suppress(ValueError):
            sources.append(source_from(entry))
    return sources


def _new_source(context: Context, url: str, kind: str, name: str, trust: bool) -> Source:
    source = Source(name or _default_name(context, url, kind), kind, url, trust=trust)
    if (earlier := source_named(context, source.name)) and earlier.url == url:
        # A repository or index that is read afresh is the same source. A pack may be anything under its old path.
        return source._replace(trust=trust or (earlier.trust and kind != PACK), exact_name=earlier.exact_name)
    return source._replace(exact_name=source._replace(exact_name=True).repository != source.repository)


def _default_name(context: Context, url: str, kind: str) -> str:
    sources = registered_sources(context)
    if same := next((source for source in sources if source.url == url), None):
        return same.name
    if kind == GIT:
        stem = Source("git", kind, url).repository.replace("/", "-")
    elif os.path.isabs(url):
        stem = os.path.basename(url).removesuffix(".zip")
    else:
        stem = f"{urlsplit(url).hostname}{urlsplit(url).path}"
    stem = slug(re.sub(r"[./:]", "-", stem))[:56].rstrip("-") or kind
    names = (stem if number == 1 else f"{stem}-{number}" for number in range(1, len(sources) + 2))
    return next(name for name in names if all(source.name != name for source in sources))


def _snapshot(network: NetworkBudget, source: Source) -> Source:
    try:
        return take_snapshot(network, source)
    except UnavailableError as error:
        if error.state == PRIVATE:
            error.next_step = "make `git ls-remote URL` work with no prompt, by a credential helper or an SSH agent"
        elif error.state == NOT_FOUND and os.path.isdir(source.url):
            error.message = f"{source.url} is not a git repository, and has no well-known index"
            error.next_step = "a plain folder of skills goes in with `singular folders add` or `singular pack`"
        raise


def _import_pack(network: NetworkBudget, source: Source, sha256: str) -> Source:
    with open_regular(source.url) as stream:
        pack = Pack(stream, source.url)
        actual = pack.sha256()
        if sha256 and sha256.strip().lower().removeprefix("sha256:") != actual:
            raise SingularError(
                f"{source.url} has the SHA-256 {actual}, which is not the one given",
                "nothing was changed; it was altered, or is another pack",
            )
        owners = {one.record.parsed.owner for one in network.tracked("Checking", pack.verified(), len(pack.entries))}
        if not owners:
            raise SingularError(f"{source.url} holds no skills")
        source = source._replace(owners=tuple(sorted(owners)), sha256=actual)
        with Replacement(snapshot_path(network.environment, source)) as copy:
            stream.seek(0)
            shutil.copyfileobj(stream, copy)
            if pack.sha256() != actual:
                raise SingularError(f"{source.url} changed while it was being read", "nothing was changed; try again")
    return source


def _register(context: Context, source: Source, *, named: bool) -> list[Source]:
    """Write the source to config.json, and return the sources that it replaced."""
    with editing_config(context) as config:
        entries = config["sources"]
        for position, entry in enumerate(entries):
            if entry.get("name") != source.name:
                continue
            if entry.get("url") != source.url and not (named and entry.get("type") == source.kind == PACK):
                raise SingularError(f"another source is called {source.name}", "choose another with --name")
            kept = {key: value for key, value in entry.items() if key != "trust"}
            config["sources"] = [*entries[:position], {**kept, **source.as_json()}, *entries[position + 1 :]]
            return _valid_sources([entry])
        if len(entries) >= MAX_SOURCES:
            raise SingularError(f"there are {MAX_SOURCES} sources already, which is the limit", "remove one first")
        config["sources"] = [*entries, source.as_json()]
    return []


def _remove_unused(context: Context, sources: list[Source]) -> None:
    used = {snapshot_path(context.environment, source) for source in _valid_sources(context.settings["sources"])}
    for path in {snapshot_path(context.environment, source) for source in sources} - used:
        remove_file(path)
    if os.path.isdir(folder := context.environment.state_path(PACKS_FOLDER)):
        remove_abandoned(folder)
