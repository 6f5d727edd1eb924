"""`singular mode`: show or set what the prompt hook does."""

from __future__ import annotations

from singular.commands.framework.call import CWD, Action, Argument, Call, Result
from singular.config.editing import editing_config, require_usable_mode
from singular.config.settings_table import MODES

MEANINGS = {
    "off": "hooks add nothing",
    "local": "names installed skills; prompts cause no network use",
    "suggest": "names installed skills, and suggests third-party ones for you to load",
    "auto": "names installed skills, and loads a fitting third-party one without asking",
}
_AUTO_RISK = "In auto, text that you have not read reaches the model, and it can try to steer the model."


def _mode(call: Call) -> Result:
    context, wanted = call.context, call.args.mode
    require_usable_mode(context, wanted)
    if wanted:
        with editing_config(context) as config:
            config["mode"] = wanted
    context.see_as_hooks()
    settings = context.settings
    if not wanted:
        settings.require_valid()
    for problem in settings.problems:
        call.console.note(problem)
    mode = settings["mode"]
    lines = [f"Mode: {mode} ({MEANINGS[mode]})", *settings.warnings]
    configured = settings.from_file.get("mode", "suggest")
    if configured != mode:
        lines.append(f'The config says "{configured}"; the environment, or a fault in the config, has lowered it.')
    if configured == "auto":
        lines.append(_AUTO_RISK)
    data = {"mode": mode, "configured": configured, "configPath": settings.path, "warnings": settings.warnings}
    return Result("\n".join(lines), data)


_MODE = Argument("mode", nargs="?", type=str.lower, choices=MODES)
ACTIONS = {"": Action(_mode, arguments=[_MODE, CWD], any_config=True)}
