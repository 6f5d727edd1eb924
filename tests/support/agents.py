"""The real Gemini CLI, Copilot CLI, OpenCode, Hermes Agent, pi and Qwen Code, each against the mock model."""

import json
import os
import shutil
import subprocess
import time

from support.claude import CLIENTS, all_text, installed_client
from support.model_api import ANSWER, ModelApi
from support.namespace import require_loopback_only, unavailable
from support.sandbox import write

KEY = "made-up-key-for-the-mock"
_QUIET_SETTINGS = {"privacy": {"usageStatisticsEnabled": False}, "general": {"enableAutoUpdate": False}}


def installed_program(name):
    require_loopback_only()
    path = CLIENTS / "programs" / "bin" / name
    return path if path.exists() else unavailable(f"no {path}; tools/check installs it, with micromamba")


def keep_on_path(box, *names):
    """Leave on PATH only the sandbox's own programs and these of the system's."""
    for name in names:
        if not (box.root / "bin" / name).exists():
            (box.root / "bin" / name).symlink_to(shutil.which(name, path="/usr/bin:/bin"))
    box.env["PATH"] = str(box.root / "bin")


class Agent:
    """One client, set up in the sandbox with a made-up key. `home` is the folder of its user's files."""

    # The flags that answer all its questions with yes, and the names of the skills that it brings.
    allow = built_in = ()
    settings_file = "settings.json"

    def __init__(self, box):
        self.box, self.api = box, ModelApi()
        for name in ("node", "rg"):
            if not (box.root / "bin" / name).exists():
                (box.root / "bin" / name).symlink_to(installed_program(name))
        self.skills = box.home / ".agents" / "skills"
        self.set_up()

    def cli(self, *args, cwd=None):
        cwd = cwd or self.box.project
        options = {"env": self.box.environment({"PWD": cwd}), "cwd": cwd, "stdin": subprocess.DEVNULL}
        return subprocess.run([*self.command, *map(str, args)], capture_output=True, text=True, timeout=240, **options)

    def ask(self, prompt, *flags, calls=(), cwd=None):
        """One prompt. Returns the text of each request that it led to."""
        self.api.requests, self.api.calls = [], list(calls)
        self.done = self.cli(*self.asking(prompt), *flags, cwd=cwd)
        assert self.done.returncode == 0 and ANSWER in self.done.stdout, self.done.stdout + self.done.stderr
        return [all_text(request) for request in self.api.requests]

    def asking(self, prompt):
        return ["-p", prompt]

    def move_home(self, folder):
        self.home = self.home.rename(folder)
        self.box.env[self.variable] = folder

    def switch_off(self, name):
        self.change_settings(skills={"disabled": [name]})

    def change_settings(self, **settings):
        path = self.home / self.settings_file
        write(path, {**(json.loads(path.read_text()) if path.exists() else {}), **settings})


class Gemini(Agent):
    name, allow = "gemini", ("--yolo",)
    built_in = ("skill-creator", "antigravity-support")

    def move_home(self, folder):
        folder.mkdir()
        self.home = self.home.rename(folder / ".gemini")
        self.box.env["GEMINI_CLI_HOME"] = folder

    def asking(self, prompt):
        return ["-m", "gemini-2.5-pro", "-p", prompt]

    def set_up(self):
        self.command = ["node", installed_client("@google/gemini-cli/bundle/gemini.js")]
        self.home = self.box.home / ".gemini"
        self.change_settings(security={"auth": {"selectedType": "gemini-api-key"}}, **_QUIET_SETTINGS)
        self.box.env.update(GEMINI_API_KEY=KEY, GOOGLE_GEMINI_BASE_URL=self.api.url, GEMINI_CLI_TRUST_WORKSPACE="true")

    def load(self, name):
        return "activate_skill", {"name": name}

    def read(self, path):
        return "read_file", {"file_path": str(path)}

    def mcp(self, tool, **arguments):
        return [(f"mcp_singular_{tool}", arguments)]


class Qwen(Agent):
    name, allow, variable = "qwen", ("--yolo",), "QWEN_HOME"

    def set_up(self):
        self.command = ["node", installed_client("@qwen-code/qwen-code/cli.js")]
        self.home = self.box.home / ".qwen"
        self.built_in = os.listdir(self.command[1].parent / "bundled")
        self.change_settings(security={"auth": {"selectedType": "openai"}}, **_QUIET_SETTINGS)
        self.box.env.update(OPENAI_API_KEY=KEY, OPENAI_BASE_URL=f"{self.api.url}/v1", OPENAI_MODEL="mock")

    def load(self, name):
        return "skill", {"skill": name}

    def read(self, path):
        return "read_file", {"file_path": str(path)}

    def mcp(self, tool, **arguments):
        name = f"mcp__singular__{tool}"
        return [("tool_search", {"query": f"select:{name}"}), ("tool_call", {"name": name, "arguments": arguments})]


class Copilot(Agent):
    name, allow, variable = "copilot", ("--allow-all", "--trust-folder"), "COPILOT_HOME"
    built_in = ("customize-cloud-agent", "github-pr-media")

    def set_up(self):
        self.command = [installed_client("@github/copilot-linux-*/copilot")]
        self.home = self.box.home / ".copilot"
        self.home.mkdir()
        self.box.env.update(
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_PROVIDER_BASE_URL=f"{self.api.url}/v1",
            COPILOT_PROVIDER_API_KEY=KEY,
            COPILOT_MODEL="mock",
            # It unpacks itself there, which takes seconds.
            XDG_CACHE_HOME=CLIENTS / "cache",
        )

    def asking(self, prompt):
        return ["-s", "-p", prompt]

    def switch_off(self, name):
        self.change_settings(disabledSkills=[name])

    def load(self, name):
        return "skill", {"skill": name}

    def read(self, path):
        return "view", {"path": str(path)}

    def mcp(self, tool, **arguments):
        return [(f"singular-{tool}", arguments)]


class OpenCode(Agent):
    name, built_in, settings_file = "opencode", ("customize-opencode",), "opencode.json"

    def set_up(self):
        self.command = [installed_client("opencode-linux-*/bin/opencode")]
        self.home = self.box.home / ".config" / "opencode"
        options = {"baseURL": f"{self.api.url}/v1", "apiKey": KEY}
        models = {"mock": {"limit": {"context": 200_000, "output": 8000}}}
        provider = {"mock": {"npm": "@ai-sdk/openai-compatible", "options": options, "models": models}}
        self.change_settings(**{"$schema": "https://opencode.ai/config.json"}, model="mock/mock", provider=provider)
        switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        self.box.env.update({f"OPENCODE_DISABLE_{name}": "1" for name in switches}, npm_config_registry=self.api.url)

    def move_home(self, folder):
        folder.mkdir()
        self.home = self.home.rename(folder / "opencode")
        self.box.env["XDG_CONFIG_HOME"] = folder

    def switch_off(self, name):
        self.change_settings(permission={"skill": {"*": "allow", f"{name[:-1]}*": "deny"}})

    def asking(self, prompt):
        return ["run", prompt]

    def load(self, name):
        return "skill", {"name": name}

    def read(self, path):
        return "read", {"filePath": str(path)}

    def mcp(self, tool, **arguments):
        return [(f"singular_{tool}", arguments)]


class Hermes(Agent):
    name, allow, variable = "hermes", ("--accept-hooks",), "HERMES_HOME"

    def set_up(self):
        self.command = [installed_program("hermes")]
        self.home = self.box.home / ".hermes"
        self.skills = self.home / "skills"
        model = f"provider: custom, default: mock, base_url: '{self.api.url}/v1', api_key: {KEY}"
        security = "tirith_enabled: false, allow_lazy_installs: false"
        write(self.home / "config.yaml", f"model: {{{model}, context_length: 200000}}\nsecurity: {{{security}}}\n")
        write(self.home / ".update_check", {"ts": time.time(), "behind": 0})

    def asking(self, prompt):
        return ["chat", "-Q", "-q", prompt]

    def switch_off(self, name):
        with open(self.home / "config.yaml", "a") as config:
            config.write(f"skills:\n  disabled:\n  - {name}\n")

    def load(self, name):
        return "skill_view", {"name": name}

    def read(self, path):
        return "read_file", {"path": str(path)}

    def mcp(self, tool, **arguments):
        return [(f"mcp__singular__{tool}", arguments)]


class Pi(Agent):
    name, allow, variable = "pi", ("--approve",), "PI_CODING_AGENT_DIR"

    def set_up(self):
        script = installed_client("@earendil-works/pi-coding-agent/dist/bundle/cli.js")
        self.command, self.home = ["node", script, "--model", "mock/mock"], self.box.home / ".pi" / "agent"
        mock = {"baseUrl": f"{self.api.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": [{"id": "mock"}]}
        write(self.home / "models.json", {"providers": {"mock": mock}})
        self.box.env.update(PI_OFFLINE="1")

    def switch_off(self, name):
        self.change_settings(skills=[f"-{self.skills / name}"])

    def read(self, path):
        return "read", {"path": str(path)}

    def mcp(self, tool, **arguments):
        return [(f"mcp__singular__{tool}", arguments)]
