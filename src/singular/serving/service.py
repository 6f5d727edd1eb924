"""The five MCP tools, over a library that follows changes to the files and the config."""

from __future__ import annotations

import os
import threading
import time
from typing import Any, Callable, Union

from singular.config.context import Context
from singular.config.host_table import DEFAULT_HOST
from singular.hosts import host_named, host_of_client
from singular.library.folder_roots import library_roots
from singular.library.library import Library
from singular.library.root_index import ALL_PATHS, SKILL_FILES, TOP_FOLDERS, RootIndex
from singular.serving.invoke.runner import Outcome, ResultCache, Run, perform
from singular.serving.listing import page, reload_report, select
from singular.serving.served_skills import ServedSkills
from singular.serving.tool_table import checked_arguments
from singular.skills.skill import Skill, stamp_of
from singular.state import usage
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.text import one_line

# Checking every file of a library this small takes a few milliseconds, so each call does it.
SMALL_LIBRARY = 500

Indexing = Callable[[RootIndex, bool], bool]
Payload = dict[str, Any]
# A call that runs a script returns a function that finishes the call, and does not need the service's lock.
Answer = Union[Payload, Callable[[], Payload]]


class Service:
    """Answers tool calls. `folders` are served besides the configured ones, and `detail` takes debug messages."""

    def __init__(self, context: Context, folders: list[str], detail: Callable[[str], None], indexer: Indexing) -> None:
        self.context = context
        self._folders = folders
        self._detail = detail
        self._indexer = indexer
        self._lock = threading.Lock()
        self._config_stamp = 0
        self._served: ServedSkills | None = None
        self._checked_at = 0.0
        self._client = ""
        self._results = ResultCache()
        self._stop = threading.Event()
        # After a reload of one folder: the skills that the next reload is compared with.
        self._reported: list[Skill] | None = None
        session = context.environment.variables.get("CLAUDE_CODE_SESSION_ID")
        self._session_key = short_key(session or os.urandom(8).hex())

    def call(self, name: str, arguments: object, client: str, stop: threading.Event) -> Answer:
        checked = checked_arguments(name, arguments)
        self._detail(f"call {name}")
        with self._lock:
            self._reload_settings()
            self.context.settings.require_valid()
            self._client, self._stop = client, stop
            tool: Callable[[Payload], Answer] = getattr(self, name.replace("skills__", "_tool_"))
            return tool(checked)

    def follow_config(self) -> None:
        """Pick up an edited config between calls."""
        if self._lock.acquire(blocking=False):
            try:
                self._reload_settings()
            finally:
                self._lock.release()

    def _reload_settings(self) -> None:
        stamp = stamp_of(self.context.settings.path, settled=True)
        if stamp != self._config_stamp or not stamp:
            before, self._config_stamp = self.context.settings, stamp
            self.context.reload_settings()
            # A new Settings object makes the library open again, so keep the old one if nothing changed.
            if vars(before) == vars(self.context.settings):
                self.context.settings = before

    def _new_library(self) -> Library:
        environment = self.context.environment
        host = host_of_client(self._client, environment.variables)
        # A host that does not look where `add` installs gets that folder as a library folder.
        installed = host_named(DEFAULT_HOST).skills_folder(environment)
        groups = () if host.name == DEFAULT_HOST else host.own_skills(environment).roots([])
        is_own = host.name == DEFAULT_HOST or any(root.path == installed for group in groups for root in group)
        extra = [installed] if not is_own and os.path.isdir(installed) else []
        return Library(self.context, host, extra_folders=self._folders + extra, serving=True, indexer=self._indexer)

    def _current(self, level: int = ALL_PATHS, *, check_now: bool = False, reloading: bool = False) -> ServedSkills:
        """The skills as they are now. `level` is for the first call; later ones check every path, when that is due.

        `reloading` also searches the whole project for packages with skills, which can take seconds.
        """
        served, self._reported = self._served, None
        if served is None or served.library.policy.settings is not self.context.settings:
            return self._serve(self._new_library(), ALL_PATHS if served else level)
        if check_now or self._is_check_due(served.library):
            latest = self._new_library()
            if reloading:
                latest.find_subprojects()
            if _sources(latest) != _sources(served.library) or not served.library.is_current():
                return self._serve(latest, ALL_PATHS)
            self._checked_at, served.library.is_behind = time.monotonic(), False
        return served

    def _serve(self, library: Library, level: int) -> ServedSkills:
        if self._served:
            self._served.library.close()
            self._served = None  # If the refresh fails, the next call starts again.
        library.refresh(level)
        self._served, self._checked_at = ServedSkills(library), time.monotonic()
        return self._served

    def _is_check_due(self, library: Library) -> bool:
        settings, age_ms = self.context.settings, (time.monotonic() - self._checked_at) * 1000
        if age_ms >= settings["cache.metadataTtlMs"]:
            return True
        if not settings["watcher.enabled"]:
            return False
        is_cheap_or_old = library.size() <= SMALL_LIBRARY or age_ms >= settings["watcher.debounceMs"]
        return is_cheap_or_old or library.is_behind or not library.is_current(TOP_FOLDERS)

    def _tool_list(self, arguments: Payload) -> Payload:
        search, *filters = (arguments.get(name, "") for name in ("search", "source", "folder", "folderTag"))
        limit = int(arguments["limit"]) if "limit" in arguments else None
        is_search = bool(search.strip())
        served = self._current(SKILL_FILES if is_search else ALL_PATHS)
        # The plugin's host loads its own skills itself, and its list of them may have no descriptions.
        skills = select(served.as_routed if is_search and self.context.in_host else served, search, *filters)
        return page(skills, arguments.get("cursor", ""), limit, is_search=is_search)

    def _find(self, arguments: Payload) -> tuple[ServedSkills, Skill]:
        wanted = (arguments["name"], arguments.get("folder", "").strip(), arguments.get("sourcePath", "").strip())
        served = self._current()
        try:
            return served, served.find(*wanted)
        except SingularError:
            # It may have been written since the last full check of a large library.
            latest = self._current(check_now=self.context.settings["watcher.enabled"])
            if latest is served:
                raise
            return latest, latest.find(*wanted)

    def _tool_get(self, arguments: Payload) -> Payload:
        from singular.serving.details import Bundle, details

        served, skill = self._find(arguments)
        if arguments.get("file"):
            return Bundle(served, skill).read(arguments["file"])
        payload = details(served, skill, raw=arguments.get("raw", False))
        if not (served.library.host and served.library.host.server_tool):
            usage.record(self.context, self._session_key, "used", [skill.name])
        return payload

    def _tool_invoke(self, arguments: Payload) -> Answer:
        from singular.serving.invoke.plan import plan

        served, skill = self._find(arguments)
        started = time.monotonic()

        def report(outcome: Outcome) -> Payload:
            duration = round((time.monotonic() - started) * 1000)
            self._detail(f"invoke {skill.name}: {'failed' if outcome.error else 'ok'} in {duration} ms")
            if not outcome.error:
                usage.record(self.context, self._session_key, "used", [skill.name])
            error = {"error": outcome.error} if outcome.error else {}
            return {"ok": not outcome.error, "output": outcome.output, **error, "durationMs": duration}

        try:
            step = plan(self.context, skill, served.usable_named)
        except SingularError as error:
            self.context.log("warn", "invoke", skill=skill.name, ok=False, error=error.message)
            return report(Outcome(error=str(error)))
        run = Run(self.context, self._results, arguments.get("input", ""), self._stop)
        return (lambda: report(perform(run, step))) if step.runs_scripts else report(perform(run, step))

    def _tool_configure(self, arguments: Payload) -> Payload:
        from singular.serving.configure import configure

        notes = configure(self.context, arguments)
        return {
            "folders": [root.path for root in library_roots(self.context, self._folders) if not root.off],
            "blacklist": self.context.settings["blacklist"],
            "totalSkills": len(self._current().usable),
            **notes,
        }

    def _tool_reload(self, arguments: Payload) -> Payload:
        seen = self._served.usable if self._served else []
        before = seen if self._reported is None else self._reported
        served = self._current(check_now=True, reloading=True)
        if "folder" not in arguments:
            return reload_report(served, before, "")
        # What changed in other folders is left for the next reload to report.
        self._reported = before
        root = served.root(arguments["folder"])
        if root is None:
            folder = one_line(arguments["folder"], 200)
            raise SingularError(f'reload: "{folder}" is not a configured folder', "list_folders shows those that are")
        self._reported = [skill for skill in before if skill.root.path != root.path]
        self._reported += [skill for skill in served.usable if skill.root.path == root.path]
        return reload_report(served, before, root.path)


def _sources(library: Library) -> object:
    """A value that changes with the library's roots, and with the host's settings for them."""
    return [(root.path, root.prefix, root.off) for root in library.roots], library.host_skills.snapshot
