"""Running a plan. Each step is looked up in the result cache, run by its strategy, and logged."""

from __future__ import annotations

import threading
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING, NamedTuple

from singular.config.context import Context

if TYPE_CHECKING:
    from singular.serving.invoke.plan import SkillCall

MAX_COMPOSITE_CHARS = 8_000_000
MAX_CACHED_CHARS = 8_000_000


class Outcome(NamedTuple):
    """The result of a step. It failed if there is an `error`."""

    output: str = ""
    error: str = ""


class ResultCache:
    """The outputs of cacheable skills, in memory. The least recently used is dropped first."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._entries: dict[Hashable, tuple[float, str]] = {}

    def get(self, key: Hashable, ttl_ms: float) -> str | None:
        with self._lock:
            entry = self._entries.pop(key, None)
            if entry is None or time.monotonic() - entry[0] >= ttl_ms / 1000:
                return None
            self._entries[key] = entry
            return entry[1]

    def put(self, key: Hashable, output: str, max_entries: int) -> None:
        with self._lock:
            self._entries[key] = (time.monotonic(), output)
            size = sum(len(kept) for _, kept in self._entries.values())
            while len(self._entries) > max_entries or size > MAX_CACHED_CHARS:
                size -= len(self._entries.pop(next(iter(self._entries)))[1])


class Run(NamedTuple):
    """One invocation. Every step gets the same `text`; setting `stop` cancels it."""

    context: Context
    cache: ResultCache
    text: str
    stop: threading.Event


def perform(run: Run, step: SkillCall) -> Outcome:
    if run.stop.is_set():
        return Outcome(error="cancelled")
    definition, settings, started = step.definition, run.context.settings, time.monotonic()
    options = definition.options
    cacheable = options.get("cacheable") or "cacheTtlMs" in options
    key = cacheable and (definition.skill.path, step.version, _digest(run.text))
    cached = run.cache.get(key, options.get("cacheTtlMs", settings["invocation.cacheTtlMs"])) if key else None
    outcome = _STRATEGIES[definition.strategy](run, step) if cached is None else Outcome(cached)
    if key and not outcome.error and cached is None:
        run.cache.put(key, outcome.output, settings["invocation.cacheMaxEntries"])
    # The input, the output and a script's error text may quote a prompt, so none is logged.
    run.context.log(
        "warn" if outcome.error else "info",
        "invoke",
        skill=definition.skill.name,
        strategy=definition.strategy,
        ok=not outcome.error,
        cached=cached is not None,
        durationMs=round((time.monotonic() - started) * 1000),
    )
    return outcome


def _digest(text: str) -> bytes:
    import hashlib  # Loads OpenSSL, which a server with no cacheable skill has no use for.

    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()


def _prompt(run: Run, step: SkillCall) -> Outcome:
    definition = step.definition
    heading = "\n".join(filter(None, [f"# Skill: {definition.skill.name}", definition.skill.description]))
    return Outcome(f"{heading}\n\n{definition.body}\n\n## Input\n{run.text}")


def _script(run: Run, step: SkillCall) -> Outcome:
    if not step.script:
        return Outcome(error=step.refusal)
    from singular.serving.invoke.process import run_script

    timeout_ms = step.definition.options.get("timeoutMs", run.context.settings["invocation.defaultTimeoutMs"])
    return Outcome(*run_script(run.context, step.script, run.text, timeout_ms, run.stop))


def _hybrid(run: Run, step: SkillCall) -> Outcome:
    outcome = _script(run, step)
    if outcome.error:
        return outcome
    sections = [step.definition.body.strip(), f"## Script output\n\n{outcome.output.strip()}"]
    if run.text.strip():
        sections.append(f"## User input\n\n{run.text.strip()}")
    return Outcome("\n\n".join(filter(None, sections)))


def _composite(run: Run, step: SkillCall) -> Outcome:
    sections = [step.definition.body.strip()]
    for child in step.children:
        name, outcome = child.definition.skill.name, perform(run, child)
        if outcome.error:
            return Outcome(outcome.output, f"nested skill {name} failed: {outcome.error}")
        sections.append(f"## Skill: {name}\n\n{outcome.output.strip()}")
        if sum(map(len, sections)) > MAX_COMPOSITE_CHARS:
            limit = f"the limit of {MAX_COMPOSITE_CHARS:,} characters"
            return Outcome(error=f"the composite skill's output is longer than {limit}")
    return Outcome("\n\n---\n\n".join(filter(None, sections)))


_STRATEGIES = {"prompt": _prompt, "script": _script, "hybrid": _hybrid, "composite": _composite}
