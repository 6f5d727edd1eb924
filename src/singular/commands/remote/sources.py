"""`singular sources`: private git repositories, well-known indexes and packs."""

from __future__ import annotations

from typing import Any

from singular.commands.framework.call import Action, Argument, Call, Result, columns, flag
from singular.commands.remote.shared import NEVER_ASKS, network_for
from singular.remote.actions.admission import listed
from singular.remote.actions.registering import add_source, locate, remove_source
from singular.remote.budget import NetworkBudget
from singular.remote.installed.pins import versions_in_use
from singular.remote.sources.registered import GIT, INDEX, PACK, Source, registered_sources
from singular.remote.sources.snapshots import open_snapshot
from singular.system.errors import SingularError
from singular.system.text import counted

_EXAMPLES = 5


def _as_json(network: NetworkBudget, source: Source) -> dict[str, Any]:
    try:
        references = sorted({entry.record.reference for entry in open_snapshot(network, source).entries})
    except SingularError as error:
        return {**source.as_json(), "skills": [], "problem": str(error)}
    return {**source.as_json(), "skills": references, "problem": None}


def _list(call: Call) -> Result:
    with network_for(call) as network:
        entries = [_as_json(network, source) for source in registered_sources(call.context)]
    if not entries:
        return Result("No sources. `singular sources add URL|FILE` registers one.", {"sources": []})
    kinds = {one["name"]: one["type"] + ", trusted" * ("trust" in one) for one in entries}
    rows = [
        [one["name"], kinds[one["name"]], len(one["skills"]), ", ".join(one["owners"]), one["url"]] for one in entries
    ]
    problems = [f"Problem: {entry['problem']}" for entry in entries if entry["problem"]]
    text = "\n".join([columns(rows, ["NAME", "TYPE", "SKILLS", "OWNERS", "FROM"]), *problems])
    return Result(text, {"sources": entries}, 1 if problems else 0)


def _add(call: Call) -> Result:
    context, args = call.context, call.args
    url, kinds = locate(context, args.source)
    known = versions_in_use(context)
    with network_for(call) as network:
        kinds = [args.type] if args.type else kinds
        source = add_source(network, url, kinds, args.name or "", args.sha256 or "", trust=args.trust)
        data = _as_json(network, source)
        offered = {entry.record.reference: entry.record for entry in reversed(open_snapshot(network, source).entries)}
        trusted = [owner for owner in source.owners if owner in network.gates.owners]
    differing = (one for one in known if offered.get(one.reference, one).content_hash != one.content_hash)
    pinned = sorted({record.reference for record in differing})
    lines = [
        f"Added the {source.kind} source {source.name}, with {counted(len(data['skills']), 'skill')}",
        f"  It claims these owners: {', '.join(source.owners)}",
    ]
    if trusted:
        lines.append(f"  It now supplies skills under the name of {', '.join(trusted)}; that is its own claim.")
    if source.trust:
        lines.append("  Its skills need no --allow-settings. Scripts still need --allow-scripts.")
    if source.sha256:
        lines.append(f"  SHA-256: {source.sha256}")
    if pinned:
        lines.append(f"  These stay pinned to other content:{listed(pinned)}")
    label = "Its skills" if len(offered) <= _EXAMPLES else "Among them"
    lines.append(f"  {label}:{listed(data['skills'][:_EXAMPLES])}")
    return Result("\n".join(lines), {**data, "pinnedElsewhere": pinned})


def _remove(call: Call) -> Result:
    with network_for(call) as network:
        names = remove_source(network, call.args.source)
    return Result(f"Removed the source {', '.join(names)}. Skills installed from it stay.", {"removed": names})


ACTIONS = {
    "": Action(_list),
    "list": Action(_list, "list the registered sources"),
    "add": Action(
        _add,
        "register a git repository, a well-known index or a pack; or read one afresh",
        [
            Argument("source", metavar="URL|FILE"),
            Argument("--name", help="what to call it; a new pack under an old name replaces that one"),
            Argument("--sha256", metavar="HASH", help="refuse a pack that has any other SHA-256"),
            Argument("--type", choices=(GIT, INDEX, PACK), help="what it is, if that is guessed wrongly"),
            flag("--trust", "its skills need no --allow-settings; it allows nothing else"),
            NEVER_ASKS,
        ],
    ),
    "remove": Action(_remove, "forget a source and its copy", [Argument("source", metavar="NAME|URL"), NEVER_ASKS]),
}
