"""Carrying out a plan. Every step passes through the log and the cache, then its strategy."""

from __future__ import annotations

import threading
import time
from typing import NamedTuple

from singular.config.context import Context
from singular.serving.invoke.outcome import CANCELLED, Outcome, failure
from singular.serving.invoke.plan import Step
from singular.serving.invoke.result_cache import ResultCache

MAX_COMPOSITE_CHARS = 8_000_000


class Run(NamedTuple):
    """One invocation. Every step gets the same `text`; setting `stop` cancels it."""

    context: Context
    cache: ResultCache
    text: str
    stop: threading.Event


def perform(run: Run, step: Step) -> Outcome:
    if run.stop.is_set():
        return CANCELLED
    definition, settings, started = step.definition, run.context.settings, time.monotonic()
    options = definition.options
    cacheable = options.get("cacheable") or "cacheTtlMs" in options
    key = cacheable and (definition.skill.path, step.version, _digest(run.text))
    cached = run.cache.get(key, options.get("cacheTtlMs", settings["invocation.cacheTtlMs"])) if key else None
    outcome = _STRATEGIES[definition.strategy](run, step) if cached is None else Outcome(True, cached)
    if key and outcome.ok and cached is None:
        run.cache.put(key, outcome.output, settings["invocation.cacheMaxEntries"])
    # Neither input nor output, and so no script's error text: each may quote a prompt.
    run.context.log(
        "info" if outcome.ok else "warn",
        "invoke",
        skill=definition.skill.name,
        strategy=definition.strategy,
        ok=outcome.ok,
        cached=cached is not None,
        durationMs=round((time.monotonic() - started) * 1000),
    )
    return outcome


def _digest(text: str) -> bytes:
    import hashlib  # Loads OpenSSL, which a server with no cacheable skill has no use for.

    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).digest()


def _prompt(run: Run, step: Step) -> Outcome:
    definition = step.definition
    heading = "\n".join(filter(None, [f"# Skill: {definition.skill.name}", definition.skill.description]))
    return Outcome(True, f"{heading}\n\n{definition.body}\n\n## Input\n{run.text}")


def _script(run: Run, step: Step) -> Outcome:
    if not step.script:
        return failure(step.refusal)
    from singular.serving.invoke.process import run_script

    timeout_ms = step.definition.options.get("timeoutMs", run.context.settings["invocation.defaultTimeoutMs"])
    return run_script(run.context, step.script, run.text, timeout_ms, run.stop)


def _hybrid(run: Run, step: Step) -> Outcome:
    outcome = _script(run, step)
    if not outcome.ok:
        return outcome
    sections = [step.definition.body.strip(), f"## Script output\n\n{outcome.output.strip()}"]
    if run.text.strip():
        sections.append(f"## User input\n\n{run.text.strip()}")
    return Outcome(True, "\n\n".join(filter(None, sections)))


def _composite(run: Run, step: Step) -> Outcome:
    sections = [step.definition.body.strip()]
    for child in step.children:
        name, outcome = child.definition.skill.name, perform(run, child)
        if not outcome.ok:
            return Outcome(False, outcome.output, f"nested skill {name} failed: {outcome.error}")
        sections.append(f"## Skill: {name}\n\n{outcome.output.strip()}")
        if sum(map(len, sections)) > MAX_COMPOSITE_CHARS:
            return failure(
                f"the composite skill's output is longer than the limit of {MAX_COMPOSITE_CHARS:,} characters"
            )
    return Outcome(True, "\n\n---\n\n".join(filter(None, sections)))


_STRATEGIES = {"prompt": _prompt, "script": _script, "hybrid": _hybrid, "composite": _composite}
