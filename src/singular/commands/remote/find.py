"""`singular find`: search the registry and the registered sources. It pins and installs nothing."""

from __future__ import annotations

from collections import Counter
from typing import Any

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.framework.opening import library_as_routed
from singular.commands.remote.shared import network_for
from singular.remote.catalogue.candidates import Candidate
from singular.remote.catalogue.find import FindResult, search
from singular.remote.failures import UnavailableError
from singular.remote.wording import describe_stats
from singular.search.rank.ranking import Match
from singular.system.errors import UsageError

MAX_RESULTS = 200
MAX_QUERY_CHARS = 2000
_CHAT_SECONDS = 40


def _find(call: Call) -> Result:
    query, settings = " ".join(call.args.query).strip(), call.context.settings
    if not query or len(query) > MAX_QUERY_CHARS:
        raise UsageError(f"the query must have 1 to {MAX_QUERY_CHARS:,} characters", "say what the skill should do")
    if not 1 <= call.args.limit <= MAX_RESULTS:
        raise UsageError(f"--limit must be from 1 to {MAX_RESULTS}")
    library = library_as_routed(call)
    with network_for(call, _CHAT_SECONDS) as network:
        findings = search(network, library, query, call.args.limit)
    # With `offline` set, only the registered sources count, so the answer is complete.
    problem = None if settings["offline"] and settings["sources"] else findings.problem
    if problem and not findings.matches and not call.args.json:
        raise problem
    data = {
        "query": query,
        "sent": findings.sent,
        "results": [_as_json(match) for match in findings.matches],
        "rejectedCount": len(findings.rejected),
        "state": problem.state if isinstance(problem, UnavailableError) else "ok",
        "problem": problem and problem.message,
    }
    if call.args.all:
        data["rejected"] = [{"ref": ref, "gate": gate, "reason": reason} for ref, gate, reason in findings.rejected]
    lines = _lines(findings, call)
    if problem:
        lines.append(f"{problem.message}; these results may be stale or incomplete.")
    return Result("\n".join(lines), data, 1 if problem and not findings.matches else 0)


def _as_json(match: Match[Candidate]) -> dict[str, Any]:
    candidate = match.item
    return {
        "ref": candidate.reference,
        "name": candidate.skill,
        "description": candidate.description,
        "installs": candidate.installs,
        "audit": candidate.audit,
        "via": candidate.source,
        "commit": candidate.commit,
        "score": round(match.score, 3),
        "terms": [term for term, _ in match.terms],
    }


def _lines(findings: FindResult, call: Call) -> list[str]:
    lines = []
    for one in (match.item for match in findings.matches):
        lines.append(f"{one.reference} ({describe_stats(one.installs, one.audit, one.source, one.checked)})")
        lines.append(f"    {one.description or '(its description has not been read)'}")
    command = "singular" if call.console.in_terminal else "/singular"
    if lines:
        lines.append(f"\nUse one for a session with `{command} load REF`, or keep it with `{command} add REF`.")
    else:
        lines.append("Nothing that passes the gates matches that query.")
    if call.args.all and findings.rejected:
        lines += ["\nRejected:", *(f"  {ref}  [{gate}] {reason}" for ref, gate, reason in findings.rejected)]
    elif findings.rejected:
        gates = Counter(entry.gate for entry in findings.rejected).most_common()
        lines.append(f"Rejected: {', '.join(f'{count:,} {gate}' for gate, count in gates)}; --all lists them.")
    return lines


ACTIONS = {
    "": Action(
        _find,
        arguments=[
            Argument("query", nargs="+", metavar="QUERY", help="its keywords are sent to the registry"),
            Argument("--limit", type=int, default=10, metavar="N", help="most results (default 10)"),
            flag("--all", "also list what was rejected, and by which gate"),
            CWD,
        ],
    )
}
