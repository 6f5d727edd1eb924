"""Write the manual's reference pages from the tables in the code. With --check, fail if they differ."""

import argparse
import json
import sys
from pathlib import Path

from limits_table import limits_page

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(REPOSITORY / "src"))

from singular.commands.framework.parsing import actions_of  # noqa: E402
from singular.commands.framework.table import COMMANDS  # noqa: E402
from singular.config.settings_checks import allowed  # noqa: E402
from singular.config.settings_table import SETTINGS  # noqa: E402

MARKER = "<!-- tools/generate_reference.py writes the rest of this page. -->\n"


def cell(text):
    return text.replace("|", "\\|")


def spelling(argument):
    """An argument as it is typed."""
    options, name = argument.options, argument.names[0]
    choices = "|".join(options.get("choices", ()))
    value = options.get("metavar") or choices or name.lstrip("-").upper().replace("-", "_")
    if not name.startswith("-"):
        return {"?": f"[{value}]", "*": f"[{value}…]", "+": f"{value}…"}.get(options.get("nargs"), value)
    takes_value = options.get("action") not in ("store_true", "store_false", "store_const", "append_const")
    return f"{name} {value}" if takes_value else name


def commands_page():
    lines, group = [], None
    for command in COMMANDS:
        if command.group != group:
            group = command.group
            lines += [f"## {group}", ""]
        notes = [f"Also `/singular {command.name}`."] if command.in_chat else []
        notes += [f"Alias: `{alias}`." for alias in command.aliases]
        summary = f"{command.summary[0].upper()}{command.summary[1:]}."
        lines += [f"### {command.name}", "", " ".join([summary, *notes]), "", "```text"]
        meanings = {}
        for words, action in actions_of(command).items():
            shown = [argument for argument in action.arguments if argument.options.get("help") != argparse.SUPPRESS]
            optional = [each for each in shown if each.names[0].startswith("-") and not each.options.get("required")]
            usage = [f"[{spelling(each)}]" if each in optional else spelling(each) for each in shown]
            comment = [f" # {action.summary}"] if words and action.summary else []
            lines.append(" ".join(filter(None, ["singular", command.name, words, *usage, *comment])))
            meanings.update({spelling(each): each.options["help"] for each in shown if each.options.get("help")})
        lines += ["```", ""]
        if meanings:
            rows = [f"| `{cell(name)}` | {cell(meaning)} |" for name, meaning in meanings.items()]
            lines += ["| Argument | Meaning |", "|---|---|", *rows, ""]
    return "\n".join(lines)


def settings_page():
    rows = ["| Key | Default | Meaning |", "|---|---|---|"]
    for key, (default, kind, meaning) in SETTINGS.items():
        choices = "" if isinstance(kind, str) else f" {allowed(kind).capitalize()}."
        rows.append(f"| `{key}` | `{cell(json.dumps(default))}` | {cell(meaning)}{choices} |")
    return "\n".join(rows) + "\n"


def example_config():
    config = {}
    for key, (default, _, _) in SETTINGS.items():
        section, _, name = key.rpartition(".")
        (config.setdefault(section, {}) if section else config)[name] = default
    return json.dumps(config, indent=2) + "\n"


def generated_files():
    files = {REPOSITORY / "docs" / "examples" / "config.example.json": example_config()}
    pages = {"commands.md": commands_page(), "settings.md": settings_page(), "limits.md": limits_page()}
    for name, generated in pages.items():
        path = REPOSITORY / "docs" / name
        files[path] = path.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n" + generated
    return files


if __name__ == "__main__":
    for path, text in generated_files().items():
        if "--check" not in sys.argv:
            path.write_bytes(text.encode())
        elif path.read_bytes() != text.encode():
            sys.exit(f"{path.name} is out of date; run `python3 tools/generate_reference.py`")
