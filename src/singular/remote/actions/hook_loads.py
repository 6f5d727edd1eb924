"""Loading a skill from a hook: a background job does the work, and the hook waits for it until its deadline.

Work that was not ready in time is kept for a later prompt. The two share one file in cache/loads/, which holds the
request until the job replaces it with the outcome.
"""

from __future__ import annotations

import os
import time
from typing import Any, Callable, Literal

from singular.config.context import Context
from singular.remote.actions.loading import AUTO, TYPED, Loaded, TemporaryError, is_temporary, load, may_load_unasked
from singular.remote.actions.resolve import obtain, pinned_record
from singular.remote.budget import NetworkBudget
from singular.remote.failures import TIMED_OUT, UnavailableError
from singular.remote.installed.pins import PINS_FILE
from singular.remote.installed.prepared import already_prepared, prepare
from singular.remote.installed.store import TREES_FOLDER, keep_tree
from singular.remote.records import Fetched, SkillVersion, record_from
from singular.remote.remote_index import LOADS_FOLDER, PAUSE_SECONDS, settings_digest
from singular.remote.sources.registry import Registry
from singular.remote.sources.suppliers import claiming, enforce_gates
from singular.remote.wording import INSTALLS_FILE
from singular.state.layout import keyed_path
from singular.system.cache import is_recent, read_value, write_value
from singular.system.errors import SingularError, describe_os_error
from singular.trust.references import Reference

# Who fetches a skill that is not on this machine: a job, which pins it; this process, which does not; or nobody.
Fetching = Literal["job", "inline", "never"]
FETCH_SECONDS = 300
# Of `totalBudgetMs`, for a registered source. One that is silent for longer leaves time to load from its copy.
_SOURCE_SHARE = 0.6
_POLL_SECONDS = 0.01
_NO_ROOM = "free some space or correct the permissions; `singular doctor` checks both"
# When the process began, estimated from its CPU time.
_STARTED = time.monotonic() - time.process_time()


class UnfinishedError(TemporaryError):
    """A load is not ready yet. Its job goes on, and a later load will find its work."""


def budget_deadline(context: Context, most_seconds: float) -> float:
    """When a hook has to stop waiting. A tenth of `totalBudgetMs` is left for the answer."""
    return _STARTED + 0.9 * min(float(context.settings["totalBudgetMs"]) / 1000, most_seconds)


class HookLoad:
    """One load that a hook waits for. It starts its job when it is made, so that several loads share one wait.

    Unless it was typed, a load waits only in the prompts that come right after its start, and one that has failed is
    not tried again for a while.
    """

    def __init__(
        self,
        context: Context,
        reference: Reference,
        wanted_by: str,
        fetching: Fetching = "job",
        *,
        update: bool = False,
    ) -> None:
        self._context, self._reference, self._wanted_by = context, reference, wanted_by
        self._update = update
        self._network = NetworkBudget(context)
        record = None if update else pinned_record(self._network, reference)
        self._ready = record and self._loaded(record)
        if self._ready:
            return
        settings = context.settings
        request = {"reference": reference, "by": wanted_by, "update": update, "local": settings["mode"] == "local"}
        if fetching == "never":
            raise UnfinishedError(f"{reference.short} is not on this machine yet, and the hook would fetch it first")
        if fetching == "inline":
            self._ready = _carry_out(context, request, settings["totalBudgetMs"] / 1000, [], pins=False)
            return
        # The key holds the settings that could fix a failure, so that changing one retries at once.
        key = repr([request, settings_digest(context), settings["caBundle"]])
        self._path = keyed_path(context.environment, LOADS_FOLDER, key)
        entry = read_value(self._path)
        tried_recently = wanted_by != TYPED and "record" not in entry and is_recent(entry.get("at", 0), PAUSE_SECONDS)
        # A failure that came after the last hook had ended would otherwise never be shown.
        self._last_failure = entry.get("message", "") if wanted_by == TYPED else ""
        if not tried_recently:
            entry = {"at": time.time(), "request": request}
            write_value(self._path, entry)
            # If the write failed, an earlier outcome would be mistaken for this one.
            if read_value(self._path).get("at", 0) < entry["at"] - 1:
                raise TemporaryError(f"{os.path.dirname(self._path)} cannot be written", _NO_ROOM)
        self._asked_at = time.monotonic() - (time.time() - entry["at"])
        self._has_job = "request" not in entry or self._start_job()

    def result(self, deadline: float, note: Callable[[str], None] = lambda text: None) -> Loaded:
        if self._ready:
            return self._ready
        outcome = self._outcome(min(deadline, self._asked_at + deadline - _STARTED))
        for text in outcome["notes"]:
            note(text)
        if "record" not in outcome:
            raise (TemporaryError if outcome["mayPass"] else SingularError)(outcome["message"], outcome["next"])
        self._network = NetworkBudget(self._context)  # The job has asked the registry since.
        record = enforce_gates(self._network, Fetched(record_from(outcome["record"]), []), ask=False).record
        if loaded := self._loaded(record):
            return loaded
        raise TemporaryError(f"the documents of {record.reference} could not be kept", _NO_ROOM)

    def input_files(self, loaded: Loaded) -> list[str]:
        """The files that, with the settings, decide what this load gives."""
        state_path = self._context.environment.state_path
        records = map(state_path, (PINS_FILE, INSTALLS_FILE, os.path.join(TREES_FOLDER, loaded.record.content_hash)))
        documents = (os.path.join(loaded.folder, path) for path in loaded.documents.paths)
        return [*records, *Registry(self._network).files_read(), *documents]

    def is_unchanged(self, loaded: Loaded) -> bool:
        try:
            record = pinned_record(NetworkBudget(self._context), self._reference)
        except SingularError:
            return False
        return record == loaded.record and bool(self._loaded(loaded.record))

    def _outcome(self, deadline: float) -> dict[str, Any]:
        while "notes" not in (entry := read_value(self._path)):
            if time.monotonic() >= deadline:
                raise self._unfinished()
            time.sleep(_POLL_SECONDS)
            # An earlier job for the same request may only now have ended.
            self._has_job = self._has_job or self._start_job()
        return entry

    def _unfinished(self) -> UnfinishedError:
        waited = f"the wait for {self._reference.repository} timed out ({self._context.settings['totalBudgetMs']:,} ms)"
        later = "a later prompt will get it"
        if self._wanted_by == TYPED:
            later = "type the command again in a moment" + (", without --update" if self._update else "")
            later += f"; the try before this one failed: {self._last_failure}" if self._last_failure else ""
        return UnfinishedError(f"{waited}, and {self._reference} goes on loading in the background", later)

    def _start_job(self) -> bool:
        from singular.state.jobs import start_job

        # The pause holds back only a job that died: one that ends removes its start time.
        pause = 0 if self._wanted_by == TYPED else PAUSE_SECONDS
        return start_job(self._context, f"load-{os.path.basename(self._path)}", pause_seconds=pause)

    def _loaded(self, record: SkillVersion) -> Loaded | None:
        environment = self._context.environment
        # Read is granted only to the documents of a skill whose files are kept.
        is_kept = os.path.isfile(environment.state_path(TREES_FOLDER, record.content_hash))
        prepared = already_prepared(environment, record) if is_kept else None
        return Loaded(record, prepared) if prepared else None


def run(context: Context, key: str) -> None:
    """The job that fetches, sanitizes and pins one skill. It may outlive the hook."""
    from singular.state.cleanup import sweep_work_folders

    path = context.environment.cache_path(LOADS_FOLDER, key)
    request, notes = read_value(path).get("request"), list[str]()
    if not request:
        return
    # This is the outcome after a bug, which the caller then logs.
    outcome = _failure(SingularError("internal error in a load", "`singular doctor` shows where"))
    try:
        outcome = {"record": _carry_out(context, request, FETCH_SECONDS, notes, pins=True).record.as_json()}
    except SingularError as error:
        outcome = _failure(error)
    except OSError as error:
        outcome = _failure(TemporaryError(describe_os_error(error)))
    finally:
        write_value(path, {**outcome, "at": time.time(), "notes": notes})
    sweep_work_folders(context.environment)


def _carry_out(context: Context, request: dict[str, Any], seconds: float, notes: list[str], *, pins: bool) -> Loaded:
    reference = Reference(*request["reference"])

    def network_for(limit: float) -> NetworkBudget:
        network = NetworkBudget(context, limit, note=notes.append)
        if request["local"] and request["by"] != TYPED and not network.forbidden_by:
            network.forbidden_by = "the mode `local`"
        return network

    skill: Fetched | None = None
    with network_for(_SOURCE_SHARE * context.settings["totalBudgetMs"] / 1000) as network:
        try:
            skill = obtain(network, reference, update=request["update"]) if claiming(network, reference) else None
        except UnavailableError as error:
            if error.state != TIMED_OUT:
                raise
    with network_for(seconds) as network:
        skill = skill or obtain(network, reference, update=request["update"])
    if not pins or (request["by"] == AUTO and not may_load_unasked(context, skill.record)):
        keep_tree(context.environment, skill)
        return Loaded(skill.record, prepare(context, skill))
    return load(network, reference, skill, update=request["update"])


def _failure(error: SingularError) -> dict[str, Any]:
    return {"message": error.message, "next": error.next_step, "mayPass": is_temporary(error)}
