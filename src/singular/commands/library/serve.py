"""`singular serve`: its flags only. mcp/main.py runs the server."""

from __future__ import annotations

from singular.commands.framework.call import CWD, FOLDER, Action, Argument, Call, Result, flag
from singular.hosts import routing_hosts
from singular.system.errors import UsageError


def _serve(call: Call) -> Result:
    raise UsageError("`serve` must be the first word", "put its flags after it: `singular serve --verbose`")


_PLUGIN = flag("--plugin", "run as the plugin's server, which ignores the SKILLFORGE_* variables")
_HOST = Argument(
    "--host",
    choices=[host.name for host in routing_hosts()],
    help="whose own skills to serve; by default, those of the host that the client names",
)
ACTIONS = {"": Action(_serve, arguments=[FOLDER, CWD, _PLUGIN, _HOST], any_config=True)}
