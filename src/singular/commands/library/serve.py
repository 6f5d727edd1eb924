"""`singular serve`: its flags only. mcp/main.py runs the server."""

from __future__ import annotations

from singular.commands.framework.call import CWD, FOLDER, Action, Call, Result, flag
from singular.system.errors import UsageError


def _serve(call: Call) -> Result:
    raise UsageError("`serve` must be the first word", "put its flags after it: `singular serve --verbose`")


_PLUGIN = flag("--plugin", "run as the plugin's server, which ignores the SKILLFORGE_* variables")
ACTIONS = {"": Action(_serve, arguments=[FOLDER, CWD, _PLUGIN], any_config=True)}
