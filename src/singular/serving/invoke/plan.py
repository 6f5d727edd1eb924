"""Planning an invocation: every skill and script in it is read and checked before anything runs."""

from __future__ import annotations

from typing import Callable, NamedTuple

from singular.config.context import Context
from singular.serving.invoke.definition import Definition, read_definition
from singular.serving.invoke.scripts import Script, approved_script
from singular.skills.skill import Skill
from singular.system.errors import SingularError

MAX_COMPOSITE_DEPTH = 64
MAX_COMPOSITE_STEPS = 1000


class Step(NamedTuple):
    """One skill in a plan. `refusal` says why its script may not run; `version` changes whenever its result could."""

    definition: Definition
    children: tuple[Step, ...] = ()
    script: Script | None = None
    refusal: str = ""
    version: int = 0
    size: int = 1
    runs_scripts: bool = False


def plan(context: Context, skill: Skill, find: Callable[[str], Skill | None]) -> Step:
    """Plan `skill`. Raises SingularError if a composite has a cycle or an unknown name, or exceeds a limit."""
    planned: dict[str, Step] = {}

    def child(name: str) -> Skill:
        if found := find(name):
            return found
        raise SingularError(f"unknown skill referenced from composite: {name}")

    def visit(current: Skill, chain: list[str]) -> Step:
        chain = [*chain, current.name]
        if current.name in chain[:-1]:
            raise SingularError("composite skill cycle detected: " + " → ".join(chain[chain.index(current.name) :]))
        if len(chain) > MAX_COMPOSITE_DEPTH:
            raise SingularError(f"composite skills are nested deeper than the limit of {MAX_COMPOSITE_DEPTH}")
        if current.name not in planned:
            definition = read_definition(current)
            children = [visit(child(name), chain) for name in definition.options.get("skills", [])]
            planned[current.name] = _composite(definition, children) if children else _single(context, definition)
        return planned[current.name]

    return visit(skill, [])


def _composite(definition: Definition, children: list[Step]) -> Step:
    size = 1 + sum(child.size for child in children)
    if size > MAX_COMPOSITE_STEPS:
        raise SingularError(f"the composite skill has more than the limit of {MAX_COMPOSITE_STEPS:,} steps")
    version = hash((definition.raw, *(child.version for child in children)))
    runs_scripts = any(child.runs_scripts for child in children)
    return Step(definition, tuple(children), version=version, size=size, runs_scripts=runs_scripts)


def _single(context: Context, definition: Definition) -> Step:
    if definition.strategy == "prompt":
        return Step(definition, version=hash(definition.raw))
    try:
        script = approved_script(context, definition)
    except SingularError as error:
        return Step(definition, refusal=str(error))
    return Step(definition, script=script, version=hash((definition.raw, script)), runs_scripts=True)
