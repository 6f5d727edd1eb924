"""The settings in force: defaults, then config.json, then what the environment may change."""

from __future__ import annotations

import os

from singular.config.settings_checks import checked, folder_entry
from singular.config.settings_table import LOG_LEVELS, MODES, SECTIONS, SETTINGS
from singular.system.errors import SingularError
from singular.system.json_files import read_object

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

    from singular.config.environment import Environment


def _lower(mode: str, other: str) -> str:
    return min(mode, other, key=MODES.index)


def _either(entries: list[str], others: list[str]) -> list[str]:
    return [*entries, *(entry for entry in others if entry not in entries)]


def _both(entries: list[str], others: list[str]) -> list[str]:
    """Allowlist entries that both lists allow; `owner` covers `owner/repo`."""
    lists = [{entry.lower() for entry in listed} for listed in (entries, others)]
    return [
        entry
        for entry in _either(entries, others)
        if all({entry.lower(), entry.lower().split("/")[0]} & allowed for allowed in lists)
    ]


# For each setting that forbids something: the stricter of two values.
_STRICTER: dict[str, Callable[[Any, Any], Any]] = {
    "mode": _lower,
    "allowlist": _both,
    **dict.fromkeys(("prefetch", "security.allowScripts", "logging.promptWords"), min),
    **dict.fromkeys(("offline", "requireAuditPass", "installFloor"), max),
    **dict.fromkeys(("security.autoAudit", "security.sandboxScripts"), max),
    "security.auditTarget": lambda target, other: "all" if other == "all" else target,
    "security.auditExceptions": lambda names, others: [name for name in names if name in others],
    **dict.fromkeys(("blacklist", "blockedRefs", "mutedSkills"), _either),
    **dict.fromkeys(("security.auditPatterns", "security.sandboxRestrictedPaths"), _either),
}


class Settings:
    """Read a setting as `settings["security.allowScripts"]`.

    Loading never fails. What is wrong with the file is in `problems`; while there is any, the mode is at most `local`
    and nothing goes to the network or runs, since the broken value may have been the one that forbade it.
    `from_file` and `from_environment` say where a value came from.
    """

    def __init__(self, environment: Environment, *, skillforge_variables: bool = False, in_host: bool = False) -> None:
        self.path = environment.state_path("config.json")
        self.problems: list[str] = []
        self.warnings: list[str] = []
        self.from_file: dict[str, Any] = {}
        self.from_environment: dict[str, Any] = {}
        self.unknown_keys: list[str] = []
        try:
            self.from_file, self.problems, self.unknown_keys = check_config(read_object(self.path), self.path)
        except SingularError as error:
            self.problems.append(error.message)
        self._lower_mode(environment)
        if skillforge_variables:
            self._read_skillforge_variables(environment)
        self._values = {**self.from_file, **self.from_environment}
        if environment.redirected and in_host:
            self._keep_restrictions(environment.default_state_dir, {}, "although SINGULAR_HOME is set")
        for folder in environment.doubted_state_dirs:
            defaults = {key: SETTINGS[key][0] for key in _STRICTER}
            self._keep_restrictions(folder, defaults, "since that folder may be your SINGULAR_HOME")
        if self.problems:
            self._values.update({"offline": True, "security.allowScripts": False, "pinnedSkills": []})
            self._values["mode"] = _lower(self["mode"], "local")

    def __getitem__(self, key: str) -> Any:
        return self._values[key] if key in self._values else SETTINGS[key][0]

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
        path = os.path.join(state_dir, "config.json")
        try:
            own, problems, _ = check_config(read_object(path), path)
        except SingularError as error:
            own, problems = {}, [error.message]
        self.problems += problems
        own = {**defaults, **own}
        for key, stricter in _STRICTER.items():
            if key in own and (value := stricter(self[key], own[key])) != self[key]:
                self._values[key] = value
                self.warnings.append(f'"{key}" in {path} still holds, {why}')

    def _read_skillforge_variables(self, environment: Environment) -> None:
        variables = environment.variables
        paths = [path.strip() for path in variables.get("SKILLFORGE_FOLDERS", "").split(os.pathsep) if path.strip()]
        if paths:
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


def check_config(config: dict[str, Any], path: str) -> tuple[dict[str, Any], list[str], list[str]]:
    """The valid settings of a config file by dotted key, a message for each wrong one, and the unknown keys."""
    values: dict[str, Any] = {}
    problems: list[str] = []
    unknown: list[str] = []
    pairs: list[tuple[str, Any]] = []
    for key, value in config.items():
        if key not in SECTIONS:
            pairs.append((key, value))
        elif isinstance(value, dict):
            pairs += [(f"{key}.{inner}", item) for inner, item in value.items()]
        else:
            problems.append(f'{path}: "{key}" must be an object in braces')
    for key, value in pairs:
        if key in SETTINGS:
            try:
                values[key] = checked(value, SETTINGS[key][1])
            except ValueError as error:
                problems.append(f'{path}: "{key}" must be {error}, not {repr(value)[:60]}')
        elif meant := [known for known in (*SETTINGS, *SECTIONS) if _loosely(known) == _loosely(key)]:
            problems.append(f'{path}: "{key}" must be spelled "{meant[0]}"')
        else:
            unknown.append(key)
    return values, problems, unknown


def _loosely(key: str) -> str:
    return key.strip().lower().replace("_", "").replace("-", "")
