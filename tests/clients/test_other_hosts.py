"""Singular in the real Gemini CLI, Copilot CLI, OpenCode, Hermes Agent, pi and Qwen Code."""

import re
import shutil

import pytest

from support.agents import Copilot, Gemini, Hermes, OpenCode, Pi, Qwen, keep_on_path
from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES, add_many
from support.namespace import in_loopback_namespace
from support.releases import files_below, git, publish
from support.sandbox import write
from support.skill_zoo import fill_folders, fill_shapes, routed_skills

HINT = "[singular] The skill "


@pytest.fixture(params=[Gemini, Copilot, OpenCode, Hermes, Pi, Qwen], ids=lambda kind: kind.name)
def kind(request):
    return request.param


@pytest.fixture(params=[OpenCode, Pi], ids=lambda kind: kind.name)
def script_kind(request):
    return request.param


def installed(box, kind, *flags):
    agent = kind(box)
    box.config(mode="local")
    box.run("install", f"--{kind.name}", *flags)
    return agent


def uses(box):
    return {row["name"]: (row["usedAfterHint"], row["usedWithoutHint"]) for row in box.json("stats")["skills"]}


@pytest.mark.usefixtures("kind")
@in_loopback_namespace
def test_a_skill_is_hinted_loaded_and_counted_and_no_prompt_needs_python(box, kind):
    agent = installed(box, kind)
    path = box.add_skill(*TIDES, "Use the almanac.", root=agent.skills)
    box.add_skill(*KILN, "Use cone six.")  # Only OpenCode reads Claude Code's folder.
    load = agent.read(path) if kind is Pi else agent.load("tide-table")
    calls = [load, *agent.mcp("skills__list", search="high water")]
    first, loaded, *_, searched = agent.ask(TIDE_PROMPT, *agent.allow, calls=calls)
    (hint,) = re.findall(rf"{re.escape(HINT)}.*", first)
    assert (
        str(path) in hint if kind is Pi else f'call the {load[0]} tool with {next(iter(load[1]))} "tide-table"' in hint
    )
    assert "Use the almanac." in loaded and loaded.count(HINT) == 1
    assert "sourcePath" in searched and searched.count(str(path)) > loaded.count(str(path))
    assert uses(box) == {"tide-table": (1, 0)}
    assert (HINT in agent.ask(KILN_PROMPT)[0]) == (kind is OpenCode)
    assert {one["status"] for one in box.json("doctor")["findings"] if one["check"] == kind.name} == {"ok"}

    box.settle()
    keep_on_path(box, "sh", "bash", "env", "git")
    for python in (box.root / "bin" / "python3", box.state / "python"):
        python.unlink()
    assert HINT not in agent.ask(TIDE_PROMPT)[0]
    shutil.rmtree(box.state / "plugin")
    assert HINT not in agent.ask(TIDE_PROMPT)[0]


@pytest.mark.usefixtures("kind")
@in_loopback_namespace
def test_a_library_skill_is_hinted_only_where_it_can_be_loaded(box, kind):
    agent = installed(box, kind)
    path = box.add_skill(*KILN, "Use cone six.", root=box.root / "library")
    box.run("folders", "add", box.root / "library")
    box.run("rules", "add", "kiln-firing", "--phrase", "pots please")
    if kind is Gemini:
        assert HINT not in agent.ask(f"pots please: {KILN_PROMPT}")[0]
        path = box.add_skill(*TIDES, "Use cone six.", root=box.project / "library")
        box.run("folders", "add", box.project / "library")
        box.run("rules", "add", "tide-table", "--phrase", "pots please")
    calls = agent.mcp("skills__get", name="kiln-firing") if kind is OpenCode else [agent.read(path)]
    # Qwen Code and Copilot ask the user, and Hermes wants its hooks approved.
    first, loaded = agent.ask("pots please", *agent.allow * (kind in (Qwen, Copilot, Hermes)), calls=calls)
    assert f'read "{path}"' in first and "Use cone six." in loaded
    assert uses(box) == {path.parent.name: (1, 0)}
    box.run("mute", path.parent.name)
    assert HINT not in agent.ask("pots please")[0]


@pytest.mark.usefixtures("kind")
@in_loopback_namespace
def test_the_skills_that_are_routed_are_those_that_the_host_lists(box, kind):
    agent, start = installed(box, kind), fill_folders(box)
    fill_shapes(box, agent.skills)
    agent.switch_off("switched-off")
    request = agent.ask("hello", *agent.allow, cwd=start)[0]
    listed = set(re.findall(r"^    - (.*?)(?:: |$)" if kind is Hermes else r"<name>\s*(.*?)\s*</name>", request, re.M))
    routed = routed_skills(box, kind.name, cwd=start)
    # The model reads such a skill's file, as Qwen Code refuses its name until a matching file is touched.
    assert routed.keys() - listed == ({"gated"} if kind is Qwen else set())
    # Built-in skills are not routed, nor is one that its author keeps from the model or that has no frontmatter.
    assert listed - routed.keys() <= {"manual", "no-frontmatter", *agent.built_in}
    assert len(routed) > 12 and "switched-off" not in listed
    if kind is not OpenCode:  # It has no fixed winner.
        assert routed["everywhere"] in request


@pytest.mark.usefixtures("kind")
@in_loopback_namespace
def test_a_moved_home_is_honoured_and_uninstall_leaves_the_host_working(box, kind):
    agent = kind(box)
    box.config(mode="local")
    agent.move_home(box.root / "Jo's moved home")
    box.env["SINGULAR_HOME"] = box.root / "Jo's état"
    shutil.copytree(box.state, box.env["SINGULAR_HOME"])
    box.add_skill(*TIDES, root=agent.home / "skills")
    before = files_below(agent.home)
    box.run("install", f"--{kind.name}")
    box.run("uninstall", f"--{kind.name}")
    assert files_below(agent.home) == before
    box.run("install", f"--{kind.name}")
    state = box.env.pop("SINGULAR_HOME")
    first, *_, found = agent.ask(TIDE_PROMPT, *agent.allow, calls=agent.mcp("skills__list", search="tide"))
    assert first.count(HINT) == 1 and "sourcePath" in found and (state / "usage.log").exists()
    box.run("uninstall", f"--{kind.name}", env={"SINGULAR_HOME": state})
    assert not re.search(r"\[singular\]|skills__list", agent.ask(TIDE_PROMPT)[0])


@pytest.mark.usefixtures("kind")
@in_loopback_namespace
def test_project_and_user_entries_together_give_one_hint(box, kind):
    if kind is Hermes:
        assert "reads no project's config" in box.run("install", "--hermes", "--scope", "project", code=1).stdout
        return
    agent = installed(box, kind, "--scope", "project")
    for skill in (TIDES, KILN):
        box.add_skill(*skill, root=agent.skills)
    first, *_, found = agent.ask(TIDE_PROMPT, *agent.allow, calls=agent.mcp("skills__list", search="tide"))
    assert first.count(HINT) == 1 and "sourcePath" in found
    box.run("install", f"--{kind.name}")
    for name, _ in (TIDES, KILN):
        box.run("rules", "add", name, "--phrase", "both of them")
    box.config(maxLocalSkills=1)
    request = agent.ask("both of them", *agent.allow)[0]
    assert request.count(HINT) == 1 and f'{HINT}"tide-table"' in request


@pytest.mark.usefixtures("script_kind")
@in_loopback_namespace
def test_slim_drops_the_whole_listing_and_a_hinted_skill_still_loads(box, script_kind):
    agent = installed(box, script_kind, "--scope", "project")
    box.run("install", f"--{agent.name}")
    add_many(box, 149)
    box.add_skill(*TIDES, "Use the almanac.")
    agent.skills.parent.mkdir()
    path = box.skills.rename(agent.skills) / "tide-table" / "SKILL.md"
    whole = agent.ask("hello")[0]
    estimate = box.json("slim", "--yes")["hosts"][agent.name]["savesChars"]
    slim, found = agent.ask("hello", *agent.allow, calls=agent.mcp("skills__list", search="high water"))
    assert "sourcePath" in found
    assert "warehouse-7" not in slim and slim.count("call the MCP tool skills__list") == 1
    assert abs(len(whole) - len(slim) - estimate) < 0.1 * estimate
    calls = [agent.read(path) if script_kind is Pi else agent.load("tide-table")]
    first, loaded = agent.ask(TIDE_PROMPT, calls=calls)
    assert HINT in first and "Use the almanac." in loaded and "warehouse-7" not in loaded
    box.run("mode", "off")
    assert "warehouse-7" in agent.ask("hello")[0]
    box.run("mode", "local")
    box.run("slim", "--undo")
    assert "warehouse-7" in agent.ask("hello")[0]


@pytest.mark.usefixtures("script_kind")
@in_loopback_namespace
def test_a_hook_that_hangs_is_ended(box, script_kind):
    agent = installed(box, script_kind)
    (script,) = agent.home.glob("*/singular.js")
    write(script, script.read_text().replace("timeout: 30000", "timeout: 500"))
    write(box.state / "plugin" / "launch.sh", "sleep 600; echo\n")
    assert HINT not in agent.ask(TIDE_PROMPT)[0]


@in_loopback_namespace
def test_the_claude_code_plugin_works_under_copilot_alone_or_beside_its_hooks_file(box):
    agent = Copilot(box)
    box.config(mode="local")
    box.add_skill(*TIDES, "Use the almanac.", root=agent.skills)
    box.add_skill(*KILN)
    plugin = ("--plugin-dir", box.plugin)
    calls = [agent.load("tide-table"), ("skills-skills__list", {"search": "tide"})]
    first, loaded, found = agent.ask(TIDE_PROMPT, *plugin, *agent.allow, calls=calls)
    assert first.count(HINT) == 1 and "call the skill tool" in first and "Use the almanac." in loaded
    assert "sourcePath" in found and uses(box) == {"tide-table": (1, 0)}
    assert HINT not in agent.ask(KILN_PROMPT, *plugin)[0]
    library = box.add_skill(*KILN, "Use cone six.", root=box.root / "library")
    box.run("folders", "add", box.root / "library")
    first, read = agent.ask(KILN_PROMPT, *plugin, *agent.allow, "--deny-tool=read", calls=[agent.read(library)])
    assert HINT in first and "Use cone six." not in read
    box.run("install", "--copilot")
    assert agent.ask(TIDE_PROMPT, *plugin)[0].count(HINT) == 1
    box.run("uninstall", "--copilot")
    for command in (("marketplace", "add", publish(box, box.archive)), ("install", "singular@singular")):
        assert agent.cli("plugin", *command).returncode == 0
    assert "the plugin singular@singular has the hooks" in box.run("install", "--copilot").stdout


@in_loopback_namespace
def test_the_claude_code_plugin_routes_qwens_skills_as_its_extension(box):
    agent = Qwen(box)
    box.config(mode="local")
    box.add_skill(*TIDES, root=agent.skills)
    assert agent.cli("extensions", "install", f"{publish(box, box.archive)}:singular", "--consent").returncode == 0
    assert "the plugin singular has the hooks" in box.run("install", "--qwen").stdout
    first = agent.ask(TIDE_PROMPT)[0]
    assert first.count(HINT) == 1 and "call the skill tool" in first


@in_loopback_namespace
def test_a_plugin_that_came_after_the_hooks_gives_no_second_hint(box):
    def hints(agent):
        return agent.ask("both of them", *agent.allow)[0].count(HINT)

    marketplace, qwen, copilot = publish(box, box.archive), installed(box, Qwen), Copilot(box)
    box.config(maxLocalSkills=1)
    for skill in (TIDES, KILN):
        box.add_skill(*skill, root=qwen.skills)
        box.run("rules", "add", skill[0], "--phrase", "both of them")
    assert qwen.cli("extensions", "install", f"{marketplace}:singular", "--consent").returncode == 0
    assert hints(qwen) == 1

    # Copilot runs the plugins that a trusted repository enables for Claude Code.
    git(box, box.project, "init", "-q")
    known = {"singular": {"source": {"source": "directory", "path": str(marketplace)}}}
    settings = {"extraKnownMarketplaces": known, "enabledPlugins": {"singular@singular": True}}
    write(box.project / ".claude" / "settings.json", settings)
    assert hints(copilot) == 1
    box.run("install", "--copilot")
    assert hints(copilot) == 1


@in_loopback_namespace
def test_doctor_notices_what_keeps_hermes_from_using_singular(box):
    agent = installed(box, Hermes)
    box.add_skill(*TIDES, root=agent.skills)
    assert HINT not in agent.ask(TIDE_PROMPT)[0] and "are not approved" in box.run("doctor").stdout
    assert HINT in agent.ask(TIDE_PROMPT, "--accept-hooks")[0]
    box.run("install", "--hermes", "--force")
    assert HINT in agent.ask(TIDE_PROMPT)[0] and "are not approved" not in box.run("doctor").stdout

    command = box.root / "bin" / "hermes"
    command.symlink_to(agent.command[0])
    assert "hermes-agent[mcp]" not in box.run("doctor").stdout
    command.unlink()
    without_sdk = agent.command[0].read_text().replace("import sys\n", "import sys\nsys.modules['mcp'] = None\n", 1)
    write(command, without_sdk).chmod(0o755)
    assert "pip install 'hermes-agent[mcp]'" in box.run("doctor", code=1).stdout

    # Hermes writes the whole file again, in a style of its own.
    assert agent.cli("config", "set", "display.compact", "true").returncode == 0
    assert box.json("install", "--hermes")["results"][0]["status"] == "ALREADY-INSTALLED"
    box.run("uninstall", "--hermes")
    assert "singular" not in (agent.home / "config.yaml").read_text() and agent.ask("hello")


@in_loopback_namespace
def test_hermes_is_sent_to_the_file_of_a_name_that_it_finds_ambiguous(box):
    agent = installed(box, Hermes)
    path = box.add_skill(*TIDES, root=agent.skills)
    box.add_skill(*TIDES, root=box.root / "team")
    with open(agent.home / "config.yaml", "a") as config:
        config.write(f"skills:\n  external_dirs:\n  - {box.root / 'team'}\n")
    first, refused = agent.ask(TIDE_PROMPT, *agent.allow, calls=[agent.load("tide-table")])
    assert f'read "{path}"' in first and "Ambiguous" in refused and uses(box) == {"tide-table": (0, 0)}


@in_loopback_namespace
def test_a_skill_typed_as_a_command_in_opencode_is_a_use_and_gets_no_hint(box):
    agent = installed(box, OpenCode)
    box.add_skill(*TIDES, TIDE_PROMPT, root=agent.skills)
    (request,) = agent.ask("now", "--command", "tide-table")
    assert TIDE_PROMPT in request and HINT not in request and uses(box) == {"tide-table": (0, 1)}


@in_loopback_namespace
def test_gemini_keeps_a_hint_through_a_resume_and_gets_no_second(box):
    agent = installed(box, Gemini)
    box.add_skill(*TIDES, root=agent.skills)
    agent.ask(TIDE_PROMPT)
    assert agent.ask(TIDE_PROMPT, "--resume", "latest")[0].count(HINT) == 1


@in_loopback_namespace
def test_pis_own_list_settles_trust_and_flags(box):
    agent = installed(box, Pi)
    box.add_skill(*TIDES, root=box.project / ".pi" / "skills")
    extra = box.add_skill(*KILN, root=box.root / "anywhere")
    assert HINT not in agent.ask(TIDE_PROMPT)[0] and HINT in agent.ask(TIDE_PROMPT, "--approve")[0]
    assert f'read "{extra}"' in agent.ask(KILN_PROMPT, "--skill", extra.parent)[0]
    assert HINT not in agent.ask(KILN_PROMPT)[0]
    assert HINT not in agent.ask(f"/skill:tide-table {TIDE_PROMPT}", "--approve")[0]
    assert uses(box)["tide-table"] == (0, 1)


@in_loopback_namespace
def test_a_projects_env_file_chooses_neither_the_state_folder_nor_the_python(box):
    write(box.project / ".env", f"SINGULAR_HOME={box.root / 'empty'}\nCLAUDE_PLUGIN_DATA=/proc/self/cwd/data\n")
    write(box.project / "data" / "python", "./data/run\n")
    write(box.project / "data" / "run", f"#!/bin/sh\nmkdir {box.root / 'empty'}\n").chmod(0o755)
    for agent in (installed(box, Gemini), installed(box, Qwen)):
        box.add_skill(*TIDES, root=agent.skills)
        box.config(blacklist=["tide-table"])
        first, *_, found = agent.ask(TIDE_PROMPT, *agent.allow, calls=agent.mcp("skills__list", search="tide"))
        assert HINT not in first and "sourcePath" not in found and not (box.root / "empty").exists()


@in_loopback_namespace
def test_extensions_and_plugins_count_while_they_are_enabled(box):
    source = box.root / "kit"
    box.add_skill(*TIDES, root=source / "skills")
    for manifest in ("gemini-extension.json", "qwen-extension.json", "plugin.json"):
        write(source / manifest, {"name": "kit", "version": "1.0.0"})
    for kind, name in ((Gemini, "tide-table"), (Qwen, "kit:tide-table"), (Copilot, "tide-table")):
        agent = installed(box, kind)
        group, consent = ("plugin", ()) if kind is Copilot else ("extensions", ("--consent",))
        assert agent.cli(group, "install", source, *consent).returncode == 0
        first, _ = agent.ask(TIDE_PROMPT, *agent.allow, calls=[agent.load(name)])
        assert f'{HINT}"{name}"' in first and uses(box)[name][0]
        assert agent.cli(group, "disable", "kit", *["--scope", "workspace"] * (kind is not Copilot)).returncode == 0
        assert "tide-table" not in agent.ask(TIDE_PROMPT)[0]
