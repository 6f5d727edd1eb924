"""`slim` for the hosts in which Singular's own script can drop the whole skill listing."""

from __future__ import annotations

from singular.commands.framework.call import Call, Result
from singular.commands.framework.opening import library_as_routed
from singular.hosts.host import Host
from singular.setup.host_files.targets import SCOPES, targets_of
from singular.setup.slim import Slimmed
from singular.setup.wiring import our_entries
from singular.system.errors import SingularError
from singular.system.text import counted

_TRADE = (
    "The trade: the model sees no skill, not even its name, until a hint or its own search over MCP gives one.\n"
    "About half of real needs get no hint, so it may miss one that it finds today."
)


def has_script(call: Call, host: Host) -> bool:
    return any(our_entries(targets_of(host, call.context.environment, scope)[-1]) for scope in SCOPES)


def drop(call: Call, host: Host) -> Result:
    command = f"{call.program} slim --host {host.name}"
    listing = library_as_routed(call, host=host.name).listing()
    own = [skill for skill in listing if skill.root.origin != "library" and not skill.excluded]
    chars = sum(len(f"{skill.name}{skill.description}{skill.path}") + host.listing_chars for skill in own)
    data = {"skills": len(own), "savesChars": chars, "applied": False}
    if host.name in Slimmed(call.context).hosts:
        text = f"{host.title}'s listing is dropped already. `{command} --undo` brings it back."
        return Result(text, {**data, "savesChars": 0})
    if not has_script(call, host):
        raise SingularError(f"Singular gives no hints in {host.title}", f"run `singular install --{host.name}` first")
    if not own:
        return Result(f"{host.title} lists no skill of yours, so there is nothing to save.", data)
    cost = f"{host.title} lists {counted(len(own), 'skill')} of yours in every request: about {chars:,} characters."
    shown = [] if call.console.can_ask and not call.args.yes else [cost, _TRADE]
    if not (call.args.yes or call.console.confirm(f"{cost}\n{_TRADE}", f"Drop {host.title}'s listing?")):
        return Result("\n".join([*shown, f"Nothing was changed. `{command} --yes` drops the listing."]), data)
    with call.context.lock("slim"):
        Slimmed(call.context).drop_listing(host, True)
    done = f"{host.title}'s listing goes from the next prompt; `{command} --undo` brings it back."
    return Result("\n".join([*shown, done]), {**data, "applied": True})


def restore(call: Call, host: Host) -> Result:
    with call.context.lock("slim"):
        slimmed = Slimmed(call.context)
        was_dropped = host.name in slimmed.hosts
        slimmed.drop_listing(host, False)
    text = f"{host.title} lists its skills again." if was_dropped else f"Nothing to undo in {host.title}."
    return Result(text, {"restored": was_dropped})
