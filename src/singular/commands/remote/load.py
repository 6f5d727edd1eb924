"""`singular load`: one skill for this session. A third-party one is pinned and sanitized."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Argument, Call, Result, flag
from singular.commands.remote.shared import MAX_CHAT_SECONDS, network_for
from singular.remote.actions.hook_loads import HookLoad, budget_deadline
from singular.remote.actions.loading import TYPED, load
from singular.remote.actions.resolve import obtain
from singular.state.history import History, HistoryEvent
from singular.system.errors import UsageError
from singular.trust.references import exact_reference, parse_reference


def _load(call: Call) -> Result:
    args, context = call.args, call.context
    if "/" not in args.reference:
        from singular.commands.remote.load_by_name import load_by_name

        return load_by_name(call)
    reference = parse_reference(args.reference)
    if any(map(exact_reference, getattr(args, "text", "").split()[:1])):
        raise UsageError("`load` takes one reference", "load one skill at a time")
    if call.console.in_terminal:
        with network_for(call) as network:
            loaded = load(network, reference, obtain(network, reference, update=args.update), update=args.update)
    else:
        pending = HookLoad(context, reference, TYPED, update=args.update)
        loaded = pending.result(budget_deadline(context, MAX_CHAT_SECONDS), call.console.note)
    context.log("info", "load", **loaded.for_log)
    if call.console.in_terminal:
        message = loaded.message(None) if args.full else loaded.message()
        return Result(message, loaded.as_json(message), verbatim=True)
    History(context.environment, call.session_id).add(HistoryEvent("loaded", loaded.record.reference))
    return Result(loaded.notice(), for_model=loaded.message())


ACTIONS = {
    "": Action(
        _load,
        arguments=[
            Argument("reference", metavar="REF|NAME", help="owner/repo[#REF]@skill, a URL, or a library skill's name"),
            flag("--update", "move the pin to the newest version"),
            flag("--full", "print all of a long skill, not only what the model would get"),
            CWD,
        ],
        free_text=1,
    )
}
