"""The five tools at work, over one catalog that follows the files and the config."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Sequence
from typing import Any, Callable, Union

from singular.config.context import Context
from singular.hosts import host_of_client
from singular.hosts.claude import CLAUDE
from singular.library.folder_roots import library_roots
from singular.serving.invoke.outcome import Outcome, failure
from singular.serving.invoke.result_cache import ResultCache
from singular.serving.listing import Query, page, select
from singular.serving.quick_library import ShelfIndexer
from singular.serving.reloading import reload_report
from singular.serving.served_skills import ServedSkills
from singular.serving.tool_table import checked_arguments
from singular.skills.skill import Skill, stamp_of
from singular.state import usage
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.text import one_line

Payload = dict[str, Any]
# A call that has a script to run is answered with the rest of its work, which needs nothing of the service.
Answer = Union[Payload, Callable[[], Payload]]


class Service:
    """`folders` are served besides the configured ones. `detail` takes remarks for whoever is debugging."""

    def __init__(
        self, context: Context, folders: Sequence[str], detail: Callable[[str], None], indexer: ShelfIndexer
    ) -> None:
        self.context = context
        self._folders = folders
        self._detail = detail
        self._indexer = indexer
        self._lock = threading.Lock()
        self._config_stamp = 0
        self._catalog: ServedSkills | None = None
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
            return _TOOLS[name](self, checked)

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
            # The catalog starts again for a new Settings object, which only a real change is worth.
            if vars(before) == vars(self.context.settings):
                self.context.settings = before

    def _current(self, *, thoroughly: bool = False, for_search: bool = False, reloading: bool = False) -> ServedSkills:
        if self._catalog is None:
            host, folders = host_of_client(self._client), list(self._folders)
            if host is not CLAUDE:
                # `add` installs where Claude Code looks, so other hosts get those skills as a library folder.
                folders += filter(os.path.isdir, [CLAUDE.install_folder(self.context.environment)])
            self._catalog = ServedSkills(
                self.context, host=host, extra_folders=folders, serving=True, indexer=self._indexer
            )
        self._reported = None
        self._catalog.keep_current(thoroughly=thoroughly, for_search=for_search, reloading=reloading)
        return self._catalog

    def _list(self, arguments: Payload) -> Payload:
        query = Query(*(arguments.get(name, "") for name in ("search", "source", "folder", "folderTag")))
        limit = int(arguments["limit"]) if "limit" in arguments else None
        is_search = bool(query.search.strip())
        skills = select(self._current(for_search=is_search), query)
        return page(skills, arguments.get("cursor", ""), limit, is_search=is_search)

    def _find(self, arguments: Payload) -> tuple[ServedSkills, Skill]:
        place = (arguments["name"], arguments.get("folder", "").strip(), arguments.get("sourcePath", "").strip())
        catalog = self._current()
        try:
            return catalog, catalog.find(*place)
        except SingularError:
            # It may have been written since the last full check of a large library.
            searched = catalog.library
            if self._current(thoroughly=self.context.settings["watcher.enabled"]).library is searched:
                raise
            return catalog, catalog.find(*place)

    def _get(self, arguments: Payload) -> Payload:
        from singular.serving.bundled import Bundle
        from singular.serving.details import details

        catalog, skill = self._find(arguments)
        if arguments.get("file"):
            return Bundle(catalog, skill).read(arguments["file"])
        payload = details(catalog, skill, raw=arguments.get("raw", False))
        usage.record(self.context, self._session_key, "used", [skill.name])
        return payload

    def _invoke(self, arguments: Payload) -> Answer:
        from singular.serving.invoke.plan import plan
        from singular.serving.invoke.runner import Run, perform

        catalog, skill = self._find(arguments)
        started = time.monotonic()

        def report(outcome: Outcome) -> Payload:
            duration = round((time.monotonic() - started) * 1000)
            self._detail(f"invoke {skill.name}: {'ok' if outcome.ok else 'failed'} in {duration} ms")
            if outcome.ok:
                usage.record(self.context, self._session_key, "used", [skill.name])
            error = {} if outcome.ok else {"error": outcome.error}
            return {"ok": outcome.ok, "output": outcome.output, **error, "durationMs": duration}

        try:
            step = plan(self.context, skill, catalog.usable_named)
        except SingularError as error:
            self.context.log("warn", "invoke", skill=skill.name, ok=False, error=error.message)
            return report(failure(str(error)))
        run = Run(self.context, self._results, arguments.get("input", ""), self._stop)
        return (lambda: report(perform(run, step))) if step.runs_scripts else report(perform(run, step))

    def _configure(self, arguments: Payload) -> Payload:
        from singular.serving.configure import configure

        notes = configure(self.context, arguments)
        return {
            "folders": [root.path for root in library_roots(self.context, self._folders) if not root.off],
            "blacklist": self.context.settings["blacklist"],
            "totalSkills": len(self._current().usable),
            **notes,
        }

    def _reload(self, arguments: Payload) -> Payload:
        seen = self._catalog.usable if self._catalog else []
        before = seen if self._reported is None else self._reported
        catalog = self._current(thoroughly=True, reloading=True)
        if "folder" not in arguments:
            return reload_report(catalog, before, "")
        # What changed in other folders is left for the next reload to report.
        self._reported = before
        root = catalog.root(arguments["folder"]) if arguments["folder"].strip() else None
        if root is None:
            folder = one_line(arguments["folder"], 200)
            raise SingularError(f'reload: "{folder}" is not a configured folder', "list_folders shows those that are")
        self._reported = [skill for skill in before if skill.root.path != root.path]
        self._reported += [skill for skill in catalog.usable if skill.root.path == root.path]
        return reload_report(catalog, before, root.path)


_TOOLS: dict[str, Callable[[Service, Payload], Answer]] = {
    "skills__list": Service._list,
    "skills__get": Service._get,
    "skills__invoke": Service._invoke,
    "skills__configure": Service._configure,
    "skills__reload": Service._reload,
}
