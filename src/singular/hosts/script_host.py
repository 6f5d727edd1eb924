"""A host that runs no hook commands, but loads a script. The script starts the hook, and speaks Claude Code's JSON."""

from __future__ import annotations

from singular.hosts.host import HOOK_SECONDS, HookCommand, HookEvent, Host, Reply
from singular.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_COMMANDS = "const commands = "
_START = f"""\
// Written by `singular install`, and removed by `singular uninstall`.
import {{ execFile }} from "node:child_process";

{_COMMANDS}%s;

// Any failure gives an empty reply, so the prompt goes on.
const hook = (name, event) =>
  new Promise((resolve) => {{
    const [program, ...words] = commands[name];
    const options = {{ cwd: event.cwd, timeout: {1000 * HOOK_SECONDS}, killSignal: "SIGKILL", windowsHide: true }};
    const child = execFile(program, words, options, (_, output) => resolve(output));
    child.stdin.on("error", () => {{}}).end(JSON.stringify(event));
  }}).then((output) => JSON.parse(output) ?? {{}}).catch(() => ({{}}));

"""


class ScriptHost(Host):
    owns_hooks_file = can_drop_listing = True
    hook_events = (("prompt", "UserPromptSubmit"), ("skill", "PostToolUse"), ("compact", "PreCompact"))
    installed_hooks = tuple(dict(hook_events))
    # What ties `hook` to the host's events.
    script: str

    def hooks_text(self, commands: dict[str, HookCommand]) -> str:
        return _START % quick_json.dumps({hook: command.words for hook, command in commands.items()}) + self.script

    def command_of(self, entry: Any) -> list[str]:
        try:
            line = entry.partition(_COMMANDS)[2].splitlines()[0]
            return list(map(str, quick_json.loads(line.rstrip(";").encode())["prompt"]))
        except (ValueError, LookupError, TypeError):
            return []

    def write_reply(self, hook: str, event: HookEvent, reply: Reply) -> dict[str, Any]:
        written = super().write_reply(hook, event, reply)
        return {**written, "dropListing": True} if reply.drops_listing else written
