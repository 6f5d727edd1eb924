"""The five MCP tools, and the skills extension's methods."""

from __future__ import annotations

import os
import threading
import time
from contextlib import closing
from typing import Any, Callable, Union

from singular.config.context import Context
from singular.hosts import has_own_skills
from singular.library.folder_roots import library_roots
from singular.library.root_index import SKILL_FILES
from singular.serving.invoke.runner import Outcome, ResultCache, Run, perform
from singular.serving.listing import page, reload_report, select
from singular.serving.live_library import LiveLibrary
from singular.serving.provisional_pages import ProvisionalPages
from singular.serving.refresh import Indexing
from singular.serving.served_skills import ServedSkills
from singular.serving.tool_table import LIST, READ, checked_arguments
from singular.skills.skill import Skill, stamp_of
from singular.state import usage
from singular.system.cache import short_key
from singular.system.errors import SingularError
from singular.system.text import one_line

Payload = dict[str, Any]
# A call that runs a script returns a function that finishes the call, and does not need the service's lock.
Answer = Union[Payload, Callable[[], Payload]]


class Service:
    """Answers tool calls. `folders` are served besides the configured ones, and `detail` takes debug messages."""

    def __init__(self, context: Context, folders: list[str], detail: Callable[[str], None], indexer: Indexing) -> None:
        self.context = context
        self._folders = folders
        self._detail = detail
        self._library = LiveLibrary(context, folders, indexer)
        self._provisional = ProvisionalPages()
        self._lock = threading.Lock()
        self._config_stamp = 0
        self._was_provisional = False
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
            self._begin(client, stop, is_reload=name == "skills__reload")
            tool: Callable[[Payload], Answer] = getattr(self, name.replace("skills__", "_tool_"))
            return tool(checked)

    def call_extension(self, method: str, params: Payload, client: str, stop: threading.Event) -> Payload:
        from singular.serving import extension

        self._detail(f"call {method}")
        with self._lock:
            self._begin(client, stop)
            if method == LIST and self.context.in_host:
                return {"skills": []}  # A host puts what is listed into every request. The plugin has hints instead.
            if method == LIST:
                # A host would list its own skills a second time.
                with_own = not has_own_skills(client, self.context.environment.variables)
                return extension.list_skills(self._library.exact(), params.get("cursor"), with_own=with_own)
            skill, published, path = extension.locate(params.get("uri"), lambda name: self._find({"name": name}))
            answer = extension.answer_at(method, published, path, params.get("cursor"))
            if method == READ and path == extension.SKILL_FILE:
                usage.record(self.context, self._session_key, "used", [skill.name])
            return answer

    def _begin(self, client: str, stop: threading.Event, *, is_reload: bool = False) -> None:
        self._reload_settings()
        self.context.settings.require_valid()
        self._library.begin_call(client, stop)
        self._stop, self._reported = stop, self._reported if is_reload else None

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

    def _tool_list(self, arguments: Payload) -> Payload:
        search, *filters = (arguments.get(name, "") for name in ("search", "source", "folder", "folderTag"))
        limit, cursor = int(arguments["limit"]) if "limit" in arguments else None, arguments.get("cursor", "")
        if not search.strip():
            return page(select(self._library.exact(), search, *filters), cursor, limit, is_search=False)

        def found_in(served: ServedSkills) -> list[Skill]:
            # The plugin's host loads its own skills itself, and its list of them may have no descriptions.
            return select(served.as_routed if self.context.in_host else served, search, *filters)

        self._provisional.require_valid(cursor)
        if served := self._library.if_indexed(SKILL_FILES, wait=bool(cursor)):
            return self._provisional.exact_page(found_in(served), cursor, limit)
        self._was_provisional = True
        with closing((draft := self._library.provisional(search)).library):
            # The policy for a folder that a model added depends on skills that may not have been read.
            return self._provisional.first_page([skill for skill in found_in(draft) if skill.root.confirmed], limit)

    def _find(self, arguments: Payload) -> tuple[ServedSkills, Skill]:
        wanted = (arguments["name"], arguments.get("folder", "").strip(), arguments.get("sourcePath", "").strip())
        served = self._library.exact()
        try:
            return served, served.find(*wanted)
        except SingularError:
            # It may have been written since the last full check of a large library.
            latest = self._library.exact(check_now=self.context.settings["watcher.enabled"])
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
            "totalSkills": len(self._library.exact().usable),
            **notes,
        }

    def _tool_reload(self, arguments: Payload) -> Payload:
        last, before = self._library.served, self._reported
        if before is None and (last or not self._was_provisional):
            before = last.usable if last else []
        served, self._reported = self._library.once_indexed(reloading=True), None
        if before is None:  # A provisional search saw the folders as they are, and kept no list of them.
            before = served.usable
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
