"""What `install` writes on a machine that has no sh, run by the real PowerShell and the real clients."""

import json
import subprocess

from singular.setup.shell_lines import portable_line
from support.agents import Copilot, Gemini, Hermes, OpenCode, Pi, Qwen, installed_program, keep_on_path
from support.claude import Claude
from support.library import TIDE_PROMPT, TIDES
from support.namespace import in_loopback_namespace
from support.sandbox import PYTHON, context_of, write

AWKWARD = "Jo's ‘état’ $HOME `x` (1) & “y”; #z"


def leave_only_powershell(box):
    for name in ("pwsh", "powershell"):
        (box.root / "bin" / name).symlink_to(installed_program("pwsh").parents[1] / "powershell" / "pwsh")
    keep_on_path(box, "git")


def in_powershell(box, line, stdin=""):
    command = [box.root / "bin" / "pwsh", "-NoProfile", "-NonInteractive", "-Command", line]
    options = {"env": box.environment({"SINGULAR_HOME": None}), "cwd": box.project, "encoding": "utf-8"}
    return subprocess.run(command, input=stdin, capture_output=True, check=True, **options).stdout


@in_loopback_namespace
def test_powershell_and_sh_read_a_line_alike_and_a_missing_program_is_no_failure(box):
    leave_only_powershell(box)
    script = write(box.root / AWKWARD / "show.py", "import json, sys; print(json.dumps(sys.argv)); sys.exit(2)")
    python = script.with_name("py thon")
    python.symlink_to(PYTHON)
    words = [str(script), "--host", "C:/x", *(f"/{part}" for part in (*AWKWARD.split(), "a,b@{c}", "''", "%x%"))]
    line = portable_line([str(python), *words])
    assert json.loads(in_powershell(box, line)) == words
    assert json.loads(subprocess.check_output(["/bin/sh", "-c", line], env=box.environment())) == words
    python.unlink()
    assert in_powershell(box, line) == ""


@in_loopback_namespace
def test_the_plugin_needs_no_sh(box):
    claude = Claude(box)
    leave_only_powershell(box)
    box.config(mode="local")
    box.add_skill(*TIDES)
    box.run("install")
    plugin = box.state / "plugin"
    assert "launch.sh" not in (plugin / "hooks" / "hooks.json").read_text() + (plugin / ".mcp.json").read_text()
    (group,) = json.loads((plugin / "hooks" / "hooks.json").read_text())["hooks"]["UserPromptSubmit"]
    event = json.dumps({"prompt": f"{TIDE_PROMPT} à Sète"}, ensure_ascii=False)
    assert "tide-table" in context_of(json.loads(in_powershell(box, group["hooks"][0]["command"], event)))

    search = {"tool": "mcp__plugin_singular_skills__skills__list", "input": {"search": "high water"}}
    claude.ask(TIDE_PROMPT, "--allowedTools", search["tool"], replies=[search], inline=False)
    assert '"tide-table" may fit' in claude.told()[0] and "sourcePath" in claude.told()[1]
    assert box.json("doctor")["ok"]
    # A terminal that does have sh changes nothing.
    with_sh = {"PATH": f"{box.env['PATH']}:/usr/bin:/bin"}
    assert box.json("install", env=with_sh)["results"][0]["status"] == "ALREADY-INSTALLED"
    (box.root / "bin" / "python3").unlink()
    claude.ask(TIDE_PROMPT, inline=False)
    assert "may fit" not in claude.told()[0]
    box.run("install")
    claude.ask(TIDE_PROMPT, inline=False)
    assert "may fit" in claude.told()[0]


@in_loopback_namespace
def test_the_other_hosts_need_no_sh(box):
    agents = [kind(box) for kind in (Qwen, OpenCode, Hermes, Pi, Gemini, Copilot)]
    leave_only_powershell(box)
    state = box.root / "Jo's état (1)"
    write(state / "config.json", {"mode": "local"})
    box.run("install", "--codex", *(f"--{agent.name}" for agent in agents), env={"SINGULAR_HOME": state})
    for root in {agent.skills for agent in agents}:
        box.add_skill(*TIDES, root=root)
    # On Linux, the last two start bash whatever is written.
    for agent in agents[:4]:
        assert '"tide-table" may fit' in agent.ask(TIDE_PROMPT, *agent.allow)[0], agent.name

    def hooks(path, event):
        return json.loads((box.home / path).read_text())["hooks"][event][0]

    for line in (
        hooks(".gemini/settings.json", "BeforeAgent")["hooks"][0]["command"],
        hooks(".codex/hooks.json", "UserPromptSubmit")["hooks"][0]["command"],
        hooks(".copilot/hooks/singular.json", "UserPromptSubmit")["powershell"],
    ):
        assert "tide-table" in context_of(json.loads(in_powershell(box, line, json.dumps({"prompt": TIDE_PROMPT}))))
    assert (state / "usage.log").exists() and not (box.state / "usage.log").exists()

    box.config(mode="local")
    (box.root / "bin" / "python").symlink_to(PYTHON)
    box.env["CLAUDE_PLUGIN_ROOT"] = box.plugin
    line = hooks(box.plugin / "hooks" / "copilot.json", "UserPromptSubmit")["powershell"]
    assert "tide-table" in in_powershell(box, line, json.dumps({"prompt": TIDE_PROMPT}))
