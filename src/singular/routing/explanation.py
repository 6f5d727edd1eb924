"""What was inferred of a prompt and of its skills, as JSON and in words, for `route --why` and `lint`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from singular.library.file_indexing import text_to_index
from singular.routing.decision import Decision
from singular.routing.evaluate import RANKED
from singular.routing.judge.choice import SERVES
from singular.routing.judge.verdicts import Verdict
from singular.routing.judge.veto import GENERAL
from singular.search.index.profile import purpose_text
from singular.search.kinds.purpose import Purpose
from singular.search.rank.scoring import Fit
from singular.skills.reading import ParsedSkill
from singular.skills.skill import Skill


def inferred_purpose(parsed: ParsedSkill) -> dict[str, Any]:
    """What indexing would infer of this skill."""
    return _purpose_json(Purpose(*purpose_text(text_to_index(parsed))))


def _purpose_json(purpose: Purpose | Fit) -> dict[str, Any]:
    kinds = sorted(purpose.kinds.items(), key=lambda pair: -pair[1])
    return {"serves": dict(kinds), "boundTo": [spelling for spelling, _ in purpose.products.values()]}


def purpose_words(purpose: Mapping[str, Any]) -> str:
    """Such as "diagnose, test; needs Go". With a `standing`, it ends with that."""
    words = ", ".join(kind for kind, chance in purpose["serves"].items() if chance >= SERVES) or "its subject"
    if purpose["boundTo"]:
        words += "; needs " + " or ".join(purpose["boundTo"])
    return words + (f" ({purpose['standing']})" if purpose.get("standing", GENERAL) != GENERAL else "")


def work_json(decision: Decision) -> dict[str, float]:
    """The kinds of work that were searched for, each with the chance that a skill for it is welcome."""
    reading = decision.reading
    return {kind: round(reading.welcome[kind], 2) for kind in reading.kinds} if reading else {}


def matches_json(decision: Decision) -> list[dict[str, Any]]:
    """One for each of the first `RANKED` matches. Only the likeliest are judged; the rest have no confidence."""
    verdicts = {verdict.item.name: verdict for verdict in decision.verdicts}
    rows = []
    for match in decision.matches[:RANKED]:
        if match.fit and decision.reading:
            verdict: Verdict[Skill] = verdicts.get(match.item.name) or Verdict(match, match.fit, decision.reading)
            row = {
                "name": match.item.name,
                "path": match.item.path,
                "score": round(match.score, 2),
                "confidence": round(verdict.confidence, 3),
                "shown": match.item.name in decision.shown,
                "terms": {term: round(part, 2) for term, part in match.terms},
                "work": decision.kind_of(match.item.name) or None,
                **_purpose_json(match.fit),
                "declared": verdict.declared or None,
                "standing": verdict.standing,
            }
            rows.append(row)
    return rows
