"""All that one invocation will do, read and checked before anything runs."""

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
    """`refusal` says why its script may not run. `version` changes with anything that could change the result."""

    definition: Definition
    children: tuple[Step, ...] = ()
    script: Script | None = None
    refusal: str = ""
    version: int = 0
    size: int = 1
    runs_scripts: bool = False


def plan(context: Context, skill: Skill, find: Callable[[str], Skill | None]) -> Step:
    """A SingularError if a composite's graph has a cycle or an unknown name, or is past the limits."""
    planned: dict[str, Step] = {}

    def visit(current: Skill, trail: list[str]) -> Step:
        trail = [*trail, current.name]
        if current.name in trail[:-1]:
            raise SingularError("composite skill cycle detected: " + " → ".join(trail[trail.index(current.name) :]))
        if len(trail) > MAX_COMPOSITE_DEPTH:
            raise SingularError(f"composite skills are nested deeper than the limit of {MAX_COMPOSITE_DEPTH}")
        if current.name not in planned:
            definition = read_definition(current)
            children = [visit(_child(name, find), trail) for name in definition.options.get("skills", [])]
            planned[current.name] = _composite(definition, children) if children else _single(context, definition)
        return planned[current.name]

    return visit(skill, [])


def _child(name: str, find: Callable[[str], Skill | None]) -> Skill:
    if skill := find(name):
        return skill
    raise SingularError(f"unknown skill referenced from composite: {name}")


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
