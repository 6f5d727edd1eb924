"""The agent programs that Singular works in. Each is a module here and a row in config/host_table.py."""

from __future__ import annotations

from singular.config.host_table import DEFAULT_HOST, HOST_NAME_VARIABLE, HOST_TABLE, PLUGIN_HOSTS
from singular.hosts.host import Host
from singular.system.errors import UsageError
from singular.system.json_files import as_object, read_object_or_empty

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from singular.config.environment import Environment


def host_named(name: str) -> Host:
    host: Host = __import__(f"singular.hosts.{name}", fromlist=["HOST"]).HOST
    return host


def all_hosts() -> list[Host]:
    return [host_named(name) for name in HOST_TABLE]


def routing_hosts() -> list[Host]:
    """The hosts in which prompts get hints."""
    return [host for host in all_hosts() if host.hook_events]


def routing_host(name: str) -> Host:
    """The host that a `--host` flag names. One that is unknown, or has no hooks, is refused."""
    if name in HOST_TABLE and (host := host_named(name)).hook_events:
        return host
    names = ", ".join(host.name for host in routing_hosts())
    raise UsageError(f"--host {name[:40]!r} is not a host that Singular routes in", f"choose from: {names}")


def hosts_set_up(environment: Environment) -> list[Host]:
    """The hosts besides Claude Code for which `install` has written a file, or that have the plugin."""
    files = as_object(read_object_or_empty(environment.state_path("hosts.json")).get("files"))
    noted = [as_object(record).get("host") for record in files.values()]
    others = (host for host in routing_hosts() if host.name != DEFAULT_HOST)
    return [host for host in others if host.name in noted or host.plugin_with_hooks(environment)]


def host_of_event(payload: dict[str, object], variables: Mapping[str, str]) -> Host:
    """The host that sent a hook event. Several run the Claude Code plugin as it is, with no `--host`."""
    for name, (key, variable) in PLUGIN_HOSTS.items():
        if key in payload and (not variable or variable in variables):
            return host_named(name)
    return host_named(DEFAULT_HOST)


def has_own_skills(client_name: str, variables: Mapping[str, str]) -> bool:
    """Whether an MCP client is itself the host whose skills it is offered. Any unknown one gets Claude Code's."""
    return host_of_client(client_name, variables).name != DEFAULT_HOST or client_name.startswith("claude-code")


def host_of_client(client_name: str, variables: Mapping[str, str]) -> Host:
    """The host whose own skills an MCP client is offered: the first word of its name, or else the variable."""
    for name in (client_name, variables.get(HOST_NAME_VARIABLE, "")):
        for host in routing_hosts():
            if name.startswith(host.name) and not name[len(host.name) :][:1].isalnum():
                return host
    return host_named(DEFAULT_HOST)
