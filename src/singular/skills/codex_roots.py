"""The folders in which Codex finds skills, best first."""

from __future__ import annotations

import os

from singular.skills.skill import Root

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.state.environment import Environment


def codex_roots(environment: Environment) -> list[list[Root]]:
    codex_home = environment.variables.get("CODEX_HOME") or os.path.join(environment.home, ".codex")
    folders = {
        os.path.join(environment.cwd, ".agents", "skills"): "project",
        os.path.join(environment.project_dir, ".agents", "skills"): "project",
        os.path.join(environment.project_dir, ".codex", "skills"): "project",
        os.path.join(environment.home, ".agents", "skills"): "user",
        os.path.join(os.path.abspath(codex_home), "skills"): "user",
    }
    return [[Root(folder, "codex", origin)] for folder, origin in folders.items()]
