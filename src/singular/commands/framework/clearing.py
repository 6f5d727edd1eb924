"""The actions that empty a setting: without `--yes` they only say what would go."""

from __future__ import annotations

from singular.commands.framework.call import Action, Call, Result, flag
from singular.config.editing import editing_config
from singular.system.text import counted, one_line


def clearing(key: str, noun: str, plural: str, *also: str) -> Action:
    """The action that empties `key`, and the settings in `also` with it."""

    def clear(call: Call) -> Result:
        held = call.context.settings.from_file.get(key, [])
        if call.args.yes:
            with editing_config(call.context) as config:
                held = config[key]
                config[key] = type(held)()
                for other in also:
                    del config[other]
        names = [item["path"] if isinstance(item, dict) else item for item in held]
        lines = [f"{'Removed' if call.args.yes else 'Would remove'} {counted(len(names), noun, plural)}."]
        lines += [f"  {one_line(name)}" for name in names]
        if not call.args.yes:
            lines.append("Nothing was changed; add --yes to do it.")
        return Result("\n".join(lines), {"applied": call.args.yes, "removed": names})

    return Action(clear, f"remove all {plural}", [flag("--yes", "do it; otherwise only show what would go", "-y")])
