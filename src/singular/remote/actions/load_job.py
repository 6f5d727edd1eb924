"""The job that fetches, sanitizes and pins one skill for a hook (remote/actions/hook_loads.py), and may outlive it."""

from __future__ import annotations

import time
from typing import Any, Callable

from singular.config.context import Context
from singular.remote.actions.loading import AUTO, TYPED, Loaded, TemporaryError, is_temporary, load, may_load_unasked
from singular.remote.actions.resolve import obtain
from singular.remote.budget import NetworkBudget
from singular.remote.failures import TIMED_OUT, UnavailableError
from singular.remote.installed.prepared import prepare
from singular.remote.installed.store import keep_tree
from singular.remote.records import Fetched
from singular.remote.sources.suppliers import claiming
from singular.state.cleanup import sweep_work_folders
from singular.system.cache import LOADS_FOLDER, read_value, write_value
from singular.system.errors import SingularError, describe_os_error
from singular.trust.references import Reference

FETCH_SECONDS = 300
# Of `totalBudgetMs`, for a registered source. One that is silent for longer leaves time to load from its copy.
_SOURCE_SHARE = 0.6


def run(context: Context, key: str) -> None:
    path = context.environment.cache_path(LOADS_FOLDER, key)
    request, notes = read_value(path).get("request"), list[str]()
    if not request:
        return
    # This is the outcome after a bug, which the caller then logs.
    outcome = _failure(SingularError("internal error in a load", "`singular doctor` shows where"))
    try:
        outcome = {"record": carry_out(context, request, FETCH_SECONDS, notes.append).record.as_json()}
    except SingularError as error:
        outcome = _failure(error)
    except OSError as error:
        outcome = _failure(TemporaryError(describe_os_error(error)))
    finally:
        write_value(path, {**outcome, "at": time.time(), "notes": notes})
    sweep_work_folders(context.environment)


def carry_out(
    context: Context,
    request: dict[str, Any],
    fetch_seconds: float,
    note: Callable[[str], None] = lambda text: None,
    *,
    pins: bool = True,
) -> Loaded:
    reference = Reference(*request["reference"])

    def network_for(seconds: float) -> NetworkBudget:
        network = NetworkBudget(context, seconds, note=note)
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
    with network_for(fetch_seconds) as network:
        skill = skill or obtain(network, reference, update=request["update"])
    if not pins or (request["by"] == AUTO and not may_load_unasked(context, skill.record)):
        keep_tree(context.environment, skill)
        return Loaded(skill.record, prepare(context, skill))
    return load(network, reference, skill, update=request["update"])


def _failure(error: SingularError) -> dict[str, Any]:
    return {"message": error.message, "next": error.next_step, "mayPass": is_temporary(error)}
