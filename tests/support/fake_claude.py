"""A stand-in for `claude plugin` that keeps the real one's files, and fails on request. Also run as that script."""

import json
import os
import sys


def _load(path):
    if not os.path.exists(path):
        return {}
    with open(path) as file:
        return json.load(file)


def _plugin_command(words, home):
    paths = [
        f"{home}/plugins/known_marketplaces.json",
        f"{home}/plugins/installed_plugins.json",
        f"{home}/settings.json",
    ]
    known, installed, settings = map(_load, paths)
    plugins, enabled = installed.setdefault("plugins", {}), settings.setdefault("enabledPlugins", {})
    if words[:2] == ["marketplace", "add"]:
        known["singular"] = {"source": {"source": "directory", "path": words[2]}, "installLocation": words[2]}
    elif words[:2] == ["marketplace", "remove"]:
        del known["singular"]
        plugins.clear()
        enabled.clear()
    elif words[0] in ("install", "update"):
        folder = known["singular"]["installLocation"]
        version = _load(f"{folder}/.claude-plugin/plugin.json")["version"]
        declared = {"relativeSource": "./"}
        plugins[words[1]] = [
            {"scope": "user", "installPath": folder, "version": version, "entryDeclarations": declared}
        ]
        enabled[words[1]] = words[0] == "install" or enabled[words[1]]
    elif words[0] == "uninstall":
        del plugins[words[1]], enabled[words[1]]
    elif words[0] == "enable":
        enabled[words[1]] = True
    os.makedirs(f"{home}/plugins", exist_ok=True)
    for path, content in zip(paths, (known, installed, settings)):
        with open(path, "w") as file:
            json.dump(content, file)


def _main(control, words):
    if words == ["--version"]:
        return print("0.0.0 (a stand-in)")
    line = " ".join(words[1:])
    with open(f"{control}/claude-calls", "a") as calls:
        print(line, file=calls)
    if line.startswith(tuple(_load(f"{control}/claude-fails"))):
        sys.exit("the stand-in refuses")
    return _plugin_command(words[1:], os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))


class FakeClaude:
    """Puts the stand-in on a sandbox's PATH, and tells what it was asked."""

    def __init__(self, box):
        self.box = box
        self.script = box.root / "bin" / "claude"
        self.script.write_text(f'#!/bin/sh\nexec "{sys.executable}" -I -S "{__file__}" "{box.root}" "$@"\n')
        self.script.chmod(0o755)

    def fail_at(self, *beginnings):
        (self.box.root / "claude-fails").write_text(json.dumps(beginnings))

    def calls(self):
        """The first two words of each command since this was last called."""
        path = self.box.root / "claude-calls"
        lines = path.read_text().splitlines() if path.exists() else []
        path.write_text("")
        return [" ".join(line.split()[:2]) for line in lines]

    def registered(self):
        """The marketplace's folder and the plugin's version, each None if absent."""
        known = _load(self.box.claude / "plugins" / "known_marketplaces.json")
        plugins = _load(self.box.claude / "plugins" / "installed_plugins.json").get("plugins")
        return known.get("singular", {}).get("installLocation"), plugins["singular@singular"][0][
            "version"
        ] if plugins else None


if __name__ == "__main__":
    _main(sys.argv[1], sys.argv[2:])
