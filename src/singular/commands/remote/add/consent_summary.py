"""What many skills need consent for, said once for each thing and not once for each skill."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence

from singular.trust.inspection import Finding
from singular.trust.sanitizer import sanitize_line
from singular.trust.strict_frontmatter import ALLOWED_TOOLS

_MAX_NAMED = 3
_TOOL = re.compile(r"[^\s,(]*\([^)]*\)?|[^\s,(]+")


def summarized(skills: Iterable[tuple[str, Sequence[Finding]]]) -> list[str]:
    """A line for each key's value and each tool, with who has it, the rarest last; then each skill's files."""
    holders: dict[str, dict[str, None]] = {}
    files: dict[str, list[str]] = {}
    for name, findings in skills:
        for finding in findings:
            if not finding.line:
                files.setdefault(name, []).append(sanitize_line(finding.path, 240))
                continue
            key, _, value = finding.reason.partition(": ")
            for item in (key == ALLOWED_TOOLS and _TOOL.findall(value)) or [value]:
                holders.setdefault(f"{key}: {item}", {})[name] = None
    lines = [
        f"{what}  ({', '.join(names) if len(names) <= _MAX_NAMED else f'{len(names):,} skills'})"
        for what, names in sorted(holders.items(), key=lambda item: -len(item[1]))
    ]
    return lines + [f"files of {name} that can run: {', '.join(paths)}" for name, paths in files.items()]
