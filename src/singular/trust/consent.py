"""What a user has allowed in a skill, in a form that shows whether a later version needs asking again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from singular.trust.inspection import SCRIPTS, SETTINGS, Finding
from singular.trust.sanitizer import sanitize_line

FLAGS = {SCRIPTS: "--allow-scripts", SETTINGS: "--allow-settings"}


def fingerprints(findings: Sequence[Finding]) -> dict[str, str]:
    """A digest for each file or key. A path never holds a colon."""
    return {f"{finding.path}:{finding.key}".rstrip(":"): finding.digest for finding in findings}


def changes_since(allowed: Mapping[str, str], findings: Sequence[Finding]) -> list[str]:
    """How the findings of one tier differ from those that were allowed. With none allowed, that is all of them."""
    if not allowed:
        return list(map(str, findings))
    changes = []
    for finding in findings:
        ((subject, digest),) = fingerprints([finding]).items()
        if allowed.get(subject) != digest:
            changes.append(f"{'changed' if subject in allowed else 'new'}: {finding}")
    gone = sorted(set(allowed) - set(fingerprints(findings)))
    return changes + [f"removed: {sanitize_line(subject, 300)}" for subject in gone]
