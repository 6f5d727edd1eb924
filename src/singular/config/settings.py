"""The settings in force: defaults, then config.json, then what the environment may change."""

from __future__ import annotations

import os

from singular.config.environment import Environment
from singular.config.settings_table import LOG_LEVELS, MODES, SETTINGS
from singular.system.errors import SingularError
from singular.system.json_files import read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Settings:
    """The settings of one run. Read one as `settings["security.allowScripts"]`.

    Loading never fails. What is wrong with the file is in `problems`; while there is any, the mode is at most `local`
    and nothing goes to the network or runs, since the broken value may have been the one that forbade it.
    `from_file` and `from_environment` say where a value came from.
    """

    def __init__(self, environment: Environment, *, in_host: bool) -> None:
        self.path = environment.state_path("config.json")
        self.from_file, self.problems, self.unknown_keys = _read_config(self.path)
        self.warnings: list[str] = []
        self.from_environment: dict[str, Any] = {}
        self._lower_mode(environment)
        if not in_host:
            self._read_skillforge_variables(environment)
        self._values = {**self.from_file, **self.from_environment}
        if environment.redirected and in_host:
            self._keep_restrictions(environment.default_state_dir, {}, "although SINGULAR_HOME is set")
        for folder in environment.doubted_state_dirs:
            defaults = {key: SETTINGS[key][0] for key in SETTINGS}
            self._keep_restrictions(folder, defaults, "since that folder may be your SINGULAR_HOME")
        if self.problems:
            self._values.update({"offline": True, "security.allowScripts": False, "pinnedSkills": []})
            self._values["mode"] = min(self["mode"], "local", key=MODES.index)

    def __getitem__(self, key: str) -> Any:
        return self._values.get(key, SETTINGS[key][0])

    def source(self, key: str) -> str:
        return "env" if key in self.from_environment else "config" if key in self.from_file else "default"

    def require_valid(self) -> None:
        if self.problems:
            raise SingularError("; ".join(self.problems), "correct it there, or with `singular config set KEY VALUE`")

    def _lower_mode(self, environment: Environment) -> None:
        mode = self.from_file.get("mode", SETTINGS["mode"][0])
        if mode == "auto" and not auto_is_allowed(environment):
            self.warnings.append('mode "auto" counts only in the default config file, so the mode is "suggest"')
            mode = self.from_environment["mode"] = "suggest"
        wanted = environment.variables.get("SINGULAR_MODE", "").strip().lower()
        if wanted in MODES[: MODES.index(mode)]:
            self.from_environment["mode"] = wanted
        elif wanted not in ("", mode):
            self.warnings.append(f'SINGULAR_MODE is ignored: the environment can only lower the mode below "{mode}"')

    def _keep_restrictions(self, state_dir: str, defaults: dict[str, Any], why: str) -> None:
        """Obey what another config forbids as well, so that changing the state folder gains a project nothing."""
        from singular.config.settings_checks import STRICTER

        path = os.path.join(state_dir, "config.json")
        own, problems, _ = _read_config(path)
        self.problems += problems
        own = {**defaults, **own}
        for key, stricter in STRICTER.items():
            if key in own and (value := stricter(self[key], own[key])) != self[key]:
                self._values[key] = value
                self.warnings.append(f'"{key}" in {path} still holds, {why}')

    def _read_skillforge_variables(self, environment: Environment) -> None:
        variables = environment.variables
        paths = [path.strip() for path in variables.get("SKILLFORGE_FOLDERS", "").split(os.pathsep) if path.strip()]
        if paths:
            from singular.config.settings_checks import folder_entry

            unique = dict.fromkeys(environment.expand(path) for path in paths)
            self.from_environment["folders"] = [folder_entry(path) for path in unique]
        if ttl := variables.get("SKILLFORGE_TTL_MS", "").strip():
            if ttl.isdecimal() and len(ttl) < 13:
                self.from_environment.update(dict.fromkeys(("cache.metadataTtlMs", "cache.contentTtlMs"), int(ttl)))
            else:
                self.problems.append("SKILLFORGE_TTL_MS must be a whole number, 0 or more")
        level = (variables.get("SKILLFORGE_DEBUG") or variables.get("DEBUG", "")).strip().lower()
        if level in ("1", "true", "on", "yes", *LOG_LEVELS):
            self.from_environment["logging.level"] = level if level in LOG_LEVELS else "debug"


def auto_is_allowed(environment: Environment) -> bool:
    return not environment.redirected or "SINGULAR_TEST_ALLOW_AUTO" in environment.test_overrides


def _read_config(path: str) -> tuple[dict[str, Any], list[str], list[str]]:
    """As `check_config`, for a file. Without one, the prompt hook does not load the checks."""
    try:
        if not (config := read_object(path)):
            return {}, [], []
    except SingularError as error:
        return {}, [error.message], []
    from singular.config.settings_checks import check_config

    return check_config(config, path)
