"""Singular names a skill for the Skill tool exactly when the real Claude Code launches that file under that name."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from support.claude import Claude, all_text
from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES
from support.namespace import in_loopback_namespace
from support.private_etc import private_etc
from support.releases import commit_all, git
from support.sandbox import skill_text, write

# Every skill here has this in its name, which tells it from the built-in ones.
MARK = "zoo"
ORIGIN = re.compile(r"Written to <(.*?)>")


def skill(folder, extra="", name=None):
    text = skill_text(name or folder.name, f"Looks after {folder.name}.", f"Written to <{folder}>", extra)
    write(folder / "SKILL.md", text)


def command(path, extra=""):
    write(path, f"---\ndescription: Does a thing.\n{extra}\n---\nWritten to <{path}>\n")


def plugin_command(claude, *words, cwd=None):
    done = claude.cli("plugin", *words, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr


def add_settings(path, **settings):
    write(path, {**(json.loads(path.read_text()) if path.exists() else {}), **settings})


def launched(claude, names, *flags, cwd=None, first=()):
    """Have the model call each skill, after the calls in `first`. Gives the file behind each that the tool launched."""
    calls = [{"tool": "Skill", "input": {"skill": name}} for name in names]
    claude.ask("hello", *flags, "--allowedTools", "Skill", replies=[*first, *calls], inline=False, cwd=cwd)
    turns = [request["messages"] for request in claude.requests if request.get("tools")][len(first) :]
    assert len(turns) == len(names) + 1
    found = (ORIGIN.search(all_text(after[len(before) :])) for before, after in zip(turns, turns[1:]))
    return {name: match[1] for name, match in zip(names, found) if match}


def agreed(claude, *flags, cwd=None, hook_cwd=None, also=(), by_file=()):
    """The names that both launch. The client is tried with all that either knows of, in use or not, and with `also`."""
    box = claude.box
    # Under `-w` the folder does not exist until the client has run.
    claude.ask("hello", *flags, inline=False, cwd=cwd)
    listed = {name for name in re.findall(r"^- (\S+?):?(?: |$)", claude.told()[0], re.M) if MARK in name}
    known = box.json("skills", "list", "--all", cwd=hook_cwd or cwd)["skills"]
    ours = {each["name"]: each["sourcePath"] for each in known if "excluded" not in each}
    assert set(by_file) <= set(ours)
    theirs = launched(claude, sorted({*listed, *also, *(each["name"] for each in known)}), *flags, cwd=cwd)
    origins = {name: ORIGIN.search(Path(path).read_text())[1] for name, path in ours.items() if name not in by_file}
    assert origins == theirs
    return set(theirs)


def own_folders(box, start):
    for name in ("zoo-plain", ".zoo-dotted", "zoo-Capital", "zoo-clash", "zoo-off", "zoo-typed", "group/zoo-nested"):
        skill(box.skills / name)
    skill(box.skills / "zoo-aliased", name="zoo-other-name")
    skill(box.skills / "zoo-hidden", "disable-model-invocation: yes")
    skill(box.skills / "zoo-model-only", "user-invocable: false")
    skill(box.skills / "zoo-paths", "paths: ['*.rs']")
    skill(box.root / "elsewhere" / "zoo-target")
    (box.skills / "zoo-linked").symlink_to(box.root / "elsewhere" / "zoo-target")
    write(box.skills / "zoo-lower" / "skill.md", skill_text("zoo-lower", "Lower case."))
    write(box.skills / "zoo-loose.md", skill_text("zoo-loose", "Loose."))
    write(box.skills / "zoo-kit" / ".claude-plugin" / "plugin.json", {"name": "zoo-kit-name", "skills": "./more"})
    skill(box.skills / "zoo-kit" / "more" / "extra")
    skill(box.skills / "zoo-kit" / "skills" / "inner")
    command(box.skills / "zoo-kit" / "commands" / "go.md")
    skill(box.skills / "zoo-both")
    write(box.skills / "zoo-both" / ".claude-plugin" / "plugin.json", {"name": "zoo-both"})
    for path in ("zoo-command.md", "zoo-group/sub.md"):
        command(box.claude / "commands" / path)
    skill(box.claude / "commands" / "zoo-command-folder")
    skill(box.home / ".agents" / "skills" / "zoo-agents")
    skill(box.root / ".claude" / "skills" / "zoo-above-repository")
    for folder, name in (
        (box.project, "zoo-parent"),
        (start, "zoo-start"),
        (start, "zoo-clash"),
        (start / "a", "zoo-below"),
    ):
        skill(folder / ".claude" / "skills" / name)
    (start / ".claude" / "skills" / "zoo-second-link").symlink_to(box.skills / "zoo-plain")
    skill(box.skills / "zoo-off-at-the-root")
    write(box.project / ".claude" / "settings.local.json", {"skillOverrides": {"zoo-off-at-the-root": "off"}})
    command(start / ".claude" / "commands" / "zoo-project-command.md")
    for path in (".trash/zoo-removed", ".trash/1700000000/zoo-removed-earlier", ".old/zoo-put-away"):
        skill(box.skills / path)
    write(start / ".claude" / "skills" / "zoo-untrusted" / ".claude-plugin" / "plugin.json", {"name": "zoo-untrusted"})
    skill(start / ".claude" / "skills" / "zoo-untrusted" / "skills" / "inner")


def marketplace(folder):
    for name in ("zoo-on", "zoo-disabled"):
        manifest = {"name": name, "skills": ["./more", "./lone"], "commands": ["./extra/one.md", "./others"]}
        write(folder / name / ".claude-plugin" / "plugin.json", manifest)
        for path in ("skills/usual", "more/second", "lone"):
            skill(folder / name / path, name=f"alias-{path[-3:]}")
        for path in ("commands/go.md", "extra/one.md", "extra/unlisted.md", "others/two.md"):
            command(folder / name / path)
    write(folder / "zoo-usual" / ".claude-plugin" / "plugin.json", {"name": "zoo-usual"})
    for path in ("commands/go.md", "commands/deep/er.md"):
        command(folder / "zoo-usual" / path)
    skill(folder / "zoo-usual")
    skill(folder / "zoo-usual" / "skills" / "folder", name="alias")
    write(folder / "zoo-root" / ".claude-plugin" / "plugin.json", {"name": "zoo-root"})
    skill(folder / "zoo-root", name="titled")
    for name in ("picked", "left-out"):
        skill(folder / "skills" / name)
        skill(folder / "zoo-declared" / "skills" / name)
    plugins = [{"name": name, "source": f"./{name}"} for name in ("zoo-on", "zoo-disabled", "zoo-usual", "zoo-root")]
    plugins.append({"name": "zoo-subset", "source": "./", "strict": False, "skills": ["./skills/picked"]})
    plugins.append({**plugins[-1], "name": "zoo-declared", "source": "./zoo-declared"})
    write(folder / ".claude-plugin" / "marketplace.json", {"name": "m", "owner": {"name": "m"}, "plugins": plugins})
    return [plugin["name"] for plugin in plugins]


def simple_marketplace(folder, names):
    for name in names:
        write(folder / name / ".claude-plugin" / "plugin.json", {"name": name})
        skill(folder / name / "skills" / "s")
    plugins = [{"name": name, "source": f"./{name}"} for name in names]
    write(folder / ".claude-plugin" / "marketplace.json", {"name": "m", "owner": {"name": "m"}, "plugins": plugins})
    return folder


def add_marketplace(claude, market, through_git=False):
    box = claude.box
    if through_git:
        write(box.home / ".gitconfig", f'[url "{box.root}/"]\ninsteadOf=https://git.example.com/')
        commit_all(box, market)
        (box.root / "market.git").symlink_to(market)
    plugin_command(claude, "marketplace", "add", "https://git.example.com/market.git" if through_git else market)


def repository_with_worktree(box):
    """Its `.claude` is ignored, so a new worktree has none."""
    write(box.project / "app" / "main.c", "")
    write(box.project / ".gitignore", ".claude/\n")
    commit_all(box)
    git(box, box.project, "worktree", "add", "../linked")
    return box.root / "linked"


def compare(box, through_git):
    claude, start, market = Claude(box), box.project / "app", box.root / "market"
    own_folders(box, start)
    plugins = marketplace(market)
    git(box, box.project, "init")
    add_marketplace(claude, market, through_git)
    for step in [*(("install", f"{name}@m") for name in plugins), ("disable", "zoo-disabled@m")]:
        plugin_command(claude, *step)
    overrides = {
        "zoo-off": "off",
        "zoo-typed": "user-invocable-only",
        "zoo-kit-name:inner": "off",
        "zoo-on:usual": "off",
    }
    add_settings(box.claude / "settings.json", skillOverrides={**overrides, "zoo-other-name": "off"})
    by_file = {"zoo-nested", "zoo-lower", "zoo-paths", "zoo-below", "zoo-untrusted:inner"}
    assert len(agreed(claude, cwd=start, by_file=by_file)) > 15


@in_loopback_namespace
def test_with_a_local_marketplace(box):
    compare(box, through_git=False)


@in_loopback_namespace
def test_with_a_git_marketplace(box):
    compare(box, through_git=True)


@in_loopback_namespace
def test_deny_rules(box):
    claude, market = Claude(box), simple_marketplace(box.root / "market", ["zoo-kit"])
    forms = [
        "Skill(@)",
        "Skill(/@)",
        "Skill(@ *)",
        "Skill(@:*)",
        "Skill(skill:@)",
        "Skill(skill: /@ )",
        "Skill(skill:*@*)",
    ]
    forms += ["Skill(@*)", "Skill( @ )", "Skill(@ now)", "skill(@)"]
    rules = ["Skill()", "Skill(args:*)", "Skill(command-alias)", "Skill(go)", "Skill(zoo-caps)", "Skill(zoo-group *)"]
    for letter, form in zip("abcdefghijk", forms):
        rules += [form.replace("@", f"zoo-{letter}-pot"), form.replace("@", f"alias-{letter}")]
        skill(box.skills / f"zoo-{letter}-pot")
        skill(box.skills / f"zoo-{letter}-pottery")
        skill(box.skills / f"zoo-{letter}-named", name=f"alias-{letter}")
        skill(box.skills / f"zoo-{letter}-named-longer", name=f"alias-{letter}-longer")
    skill(box.skills / "zoo-Caps")
    command(box.claude / "commands" / "zoo-command.md", "name: command-alias")
    for group in ("zoo-group", "zoo-other"):
        command(box.claude / "commands" / group / "go.md")
    for name in ("bare", "prefixed", "folder"):
        skill(market / "zoo-kit" / "skills" / name, name=f"{name}-alias")
    command(market / "zoo-kit" / "commands" / "run.md", "name: run-alias")
    rules += ["Skill(bare-alias)", "Skill(zoo-kit:prefixed-alias)", "Skill(folder)", "Skill(run-alias)", "Skill(s)"]
    add_marketplace(claude, market)
    plugin_command(claude, "install", "zoo-kit@m")
    settings = write(box.project / ".claude" / "settings.json", {"permissions": {"deny": rules}})
    names = agreed(claude)
    assert {"zoo-a-pottery", "zoo-kit:folder", "zoo-command"} <= names and not {"zoo-c-pottery", "zoo-a-named"} & names
    for folder in box.skills.glob("zoo-?-*"):
        shutil.rmtree(folder)
    for rule in ("Skill(*)", "Sk*", "Skill(:*)"):
        write(settings, {"permissions": {"deny": [rule]}})
        assert agreed(claude) == set()


@in_loopback_namespace
def test_managed_skills_and_settings(box):
    managed = private_etc(box.root / "overlay") / "claude-code"
    claude = Claude(box)
    add_marketplace(claude, simple_marketplace(box.root / "market", ["zoo-kit"]))
    plugin_command(claude, "install", "zoo-kit@m")
    for folder, own in ((managed, "managed"), (box.home, "user"), (box.project, "project")):
        for name in (f"zoo-{own}", "zoo-clash"):
            skill(folder / ".claude" / "skills" / name)
            command(folder / ".claude" / "commands" / f"{name}-command.md")
    write(box.skills / "zoo-inside" / ".claude-plugin" / "plugin.json", {"name": "zoo-inside"})
    skill(box.skills / "zoo-inside" / "skills" / "s")
    # These two count only when an administrator sets them.
    project = {"strictPluginOnlyCustomization": True, "allowManagedPermissionRulesOnly": True}
    write(box.project / ".claude" / "settings.json", {**project, "permissions": {"deny": ["Skill(zoo-user)"]}})
    assert {"zoo-managed", "zoo-managed-command", "zoo-project"} <= agreed(claude)

    base, drop_ins = managed / "managed-settings.json", managed / "managed-settings.d"
    write(base, {"skillOverrides": {"zoo-project": "off"}, "permissions": {"deny": ["Skill(zoo-user-command)"]}})
    write(drop_ins / "10.json", {"skillOverrides": {"zoo-project": "on", "zoo-clash": "on"}})
    write(drop_ins / "9.json", {"skillOverrides": {"zoo-clash": "off"}, "allowManagedPermissionRulesOnly": True})
    write(
        drop_ins / "a.json", {"enabledPlugins": {"zoo-kit@m": False}, "permissions": {"deny": ["Skill(zoo-managed)"]}}
    )
    for ignored in (".hidden.json", "notes.txt"):
        write(drop_ins / ignored, {"permissions": {"deny": ["Skill"]}})
    names = agreed(claude)
    assert {"zoo-user", "zoo-project"} <= names and not {"zoo-clash", "zoo-kit:s", "zoo-managed"} & names

    shutil.rmtree(drop_ins)
    write(base, {"strictPluginOnlyCustomization": ["skills"]})
    assert agreed(claude) == {"zoo-managed", "zoo-clash", "zoo-kit:s"}
    write(base, {"strictPluginOnlyCustomization": ["hooks"]})
    box.env["CLAUDE_CODE_DISABLE_POLICY_SKILLS"] = "1"
    assert not {"zoo-managed", "zoo-inside:s"} & agreed(claude)


@in_loopback_namespace
def test_status_and_doctor_know_which_settings_stop_the_hooks(box):
    managed = private_etc(box.root / "overlay") / "claude-code" / "managed-settings.d" / "hooks.json"
    claude, enabled = Claude(box), {"enabledPlugins": {"singular@singular": True}}
    box.run("install")
    box.add_skill(*TIDES)
    for by_administrator, by_project, runs in (
        ({"allowManagedHooksOnly": True}, {}, False),
        ({"allowManagedHooksOnly": True, **enabled}, {"disableAllHooks": True}, True),
        ({"disableAllHooks": True, **enabled}, {}, False),
        ({"enabledPlugins": {"singular@singular": False}}, enabled, False),
        ({}, {"allowManagedHooksOnly": True}, True),
    ):
        write(managed, by_administrator)
        write(box.project / ".claude" / "settings.json", by_project)
        claude.ask(TIDE_PROMPT, inline=False)
        plugin = box.json("status")["plugin"]
        assert ("[singular] The skill" in claude.told()[0]) == (plugin["enabled"] and "problem" not in plugin) == runs
        blamed = [each for each in box.json("doctor", code=None)["findings"] if str(managed) in each["message"]]
        assert bool(blamed) != runs


@in_loopback_namespace
def test_variables_that_move_plugins(box):
    claude, market = Claude(box), simple_marketplace(box.root / "market", ["zoo-kit", "zoo-replaced"])
    box.env["CLAUDE_CODE_PLUGIN_CACHE_DIR"] = "~/moved"
    add_marketplace(claude, market, through_git=True)
    for name in ("zoo-kit", "zoo-replaced"):
        plugin_command(claude, "install", f"{name}@m")
    assert agreed(claude) == {"zoo-kit:s", "zoo-replaced:s"}
    session = simple_marketplace(box.root / "session", ["zoo-replaced", "zoo-off"])
    skill(session / "zoo-no-manifest" / "skills" / "s")
    add_settings(box.claude / "settings.json", enabledPlugins={"zoo-replaced@m": True, "zoo-off@inline": False})
    box.env["CLAUDE_CODE_PLUGIN_DIRS"] = ":".join(map(str, session.glob("zoo-*")))
    assert agreed(claude) == {"zoo-replaced:s", "zoo-no-manifest:s"}

    box.run("install")
    assert box.json("status")["plugin"]["enabled"] and not (box.claude / "plugins" / "installed_plugins.json").exists()
    box.run("uninstall")
    assert not box.json("status")["plugin"]["installed"]


@in_loopback_namespace
def test_skills_and_settings_from_subfolders_and_worktrees(box):
    claude, linked = Claude(box), repository_with_worktree(box)
    main, own = box.project, box.project / ".claude" / "worktrees" / "own"
    skill(main / ".claude" / "skills" / "zoo-main")
    skill(main / "app" / ".claude" / "skills" / "zoo-main-app")
    command(main / ".claude" / "commands" / "zoo-main-command.md")
    assert agreed(claude, cwd=linked) == {"zoo-main", "zoo-main-command"}
    assert agreed(claude, "-w", "own", hook_cwd=own) == {"zoo-main", "zoo-main-command"}

    # Each file turns off a skill of its own, and they disagree about one.
    for number, folder in enumerate((main, main / "app", linked, linked / "app", own)):
        for file in ("settings", "settings.local"):
            name, wins = f"zoo-{number}-{file}", (number, file) == (0, "settings.local")
            skill(box.skills / name)
            overrides = {name: "off", "zoo-disputed": "on" if wins else "off"}
            write(folder / ".claude" / f"{file}.json", {"skillOverrides": overrides})
    skill(box.skills / "zoo-disputed")
    skill(linked / "app" / ".claude" / "skills" / "zoo-linked-app")
    assert {"zoo-disputed", "zoo-0-settings"} <= agreed(claude, cwd=main / "app")
    assert {"zoo-main", "zoo-linked-app"} <= agreed(claude, cwd=linked / "app")
    skill(linked / ".claude" / "skills" / "zoo-linked")
    command(own / ".claude" / "commands" / "zoo-own-command.md")
    assert "zoo-main" not in agreed(claude, cwd=linked, also=["zoo-main"], by_file=["zoo-linked-app"])
    assert "zoo-main-command" not in agreed(claude, "-w", "own", hook_cwd=own, also=["zoo-main-command"])


def compare_project_plugins(box, through_git):
    claude, linked, other = Claude(box), repository_with_worktree(box), box.root / "other"
    main, own = box.project, box.project / ".claude" / "worktrees" / "own"
    installs = {
        "project": main,
        "local": main,
        "local-app": main / "app",
        "local-linked": linked,
        "project-other": other,
    }
    names = [f"zoo-{name}" for name in (*installs, "never-installed")]
    add_marketplace(claude, simple_marketplace(box.root / "market", names), through_git)
    other.mkdir()
    for name, folder in installs.items():
        plugin_command(claude, "install", f"zoo-{name}@m", "--scope", name.partition("-")[0], cwd=folder)
    also = [f"{name}:s" for name in names]
    assert "zoo-project:s" in agreed(claude, also=also)
    assert "zoo-project:s" in agreed(claude, "-w", "own", hook_cwd=own, also=also)
    assert "zoo-project:s" not in agreed(claude, cwd=main / "app", also=also)
    assert "zoo-local:s" in agreed(claude, cwd=linked, also=also)
    write(linked / ".claude" / "settings.json", {"enabledPlugins": {f"{name}@m": True for name in names}})
    in_worktree = agreed(claude, cwd=linked, also=also)
    assert "zoo-project:s" in in_worktree and ("zoo-project-other:s" in in_worktree) != through_git


@in_loopback_namespace
def test_project_plugins_of_a_local_marketplace(box):
    compare_project_plugins(box, through_git=False)


@in_loopback_namespace
def test_project_plugins_of_a_git_marketplace(box):
    compare_project_plugins(box, through_git=True)


@in_loopback_namespace
def test_the_installed_plugin_routes_a_prompt_in_a_worktree(box):
    claude, linked = Claude(box), repository_with_worktree(box)
    market = simple_marketplace(box.root / "market", ["sea"])
    box.add_skill(*TIDES, body="Ebb and flow.", root=market / "sea" / "skills")
    box.add_skill(*KILN, body="Cone six.", root=box.project / ".claude" / "skills")
    box.run("install")
    add_marketplace(claude, market, through_git=True)
    plugin_command(claude, "install", "sea@m", "--scope", "project")
    # As if it were committed.
    write(linked / ".claude" / "settings.json", (box.project / ".claude" / "settings.json").read_text())
    for flags, cwd in (((), linked), (("-w", "own"), box.project)):
        for prompt, name, body in ((KILN_PROMPT, KILN[0], "Cone six."), (TIDE_PROMPT, "sea:tide-table", "Ebb and")):
            call = {"tool": "Skill", "input": {"skill": name}}
            claude.ask(prompt, *flags, "--allowedTools", "Skill", replies=[call], inline=False, cwd=cwd)
            assert f'call the Skill tool with skill "{name}"' in claude.told()[0] and body in claude.told()[-1]


@in_loopback_namespace
def test_status_says_whether_the_plugin_runs_in_this_folder(box):
    claude, linked = Claude(box), repository_with_worktree(box)
    box.add_skill(*TIDES)
    box.run("install", "--scope", "project")

    def runs_in(folder):
        claude.ask(TIDE_PROMPT, inline=False, cwd=folder)
        runs = "[singular] The skill" in claude.told()[0]
        assert box.json("status", cwd=folder)["plugin"]["enabled"] == runs
        return runs

    assert [runs_in(folder) for folder in (box.project, box.project / "app", linked)] == [True, False, False]
    assert f"sessions that start in {box.project}" in box.run("doctor", cwd=box.project / "app", code=1).stdout
    write(box.project / ".claude" / "settings.local.json", {"enabledPlugins": {"singular@singular": True}})
    assert runs_in(box.project / "app") and runs_in(linked)


@in_loopback_namespace
def test_packages_count_unless_git_ignores_them(box):
    claude = Claude(box)
    packages = ["a/b/c/d/e", "tests/tool", "build", "made/x", "made/kept", "deep/out", "out", "x.egg-info", "a/local"]
    for number, package in enumerate(packages):
        skill(box.project / package / ".claude" / "skills" / f"zoo-{number}")
    write(box.project / ".gitignore", "# build\r\n.claude/\r\nmade/*\r\n!made/kept\r\n/out/\r\n*.egg-info\r\n")
    write(box.project / "a" / ".gitignore", "local\n")
    git(box, box.project, "init")
    files = [write(box.project / package / "file.txt", "text") for package in packages]
    reads = [{"tool": "Read", "input": {"file_path": str(file)}} for file in files]
    theirs = launched(claude, [f"zoo-{number}" for number in range(len(packages))], first=reads)
    assert {each["name"] for each in box.json("skills", "list")["skills"]} == set(theirs) and len(theirs) == 5


def probe_plugin(box):
    """A plugin that saves what a prompt hook is given."""
    folder, hook = box.root / "probe", f"cat >> {box.root}/events; echo >> {box.root}/events; env > {box.root}/env"
    write(folder / ".claude-plugin" / "plugin.json", {"name": "probe"})
    write(
        folder / "hooks" / "hooks.json",
        {"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": hook}]}]}},
    )
    return folder


@in_loopback_namespace
def test_a_hook_sees_neither_the_flags_nor_a_projects_plugin_variables(box):
    """When this fails, the manual's list of what a hook cannot see has become shorter."""
    claude, probe = Claude(box), probe_plugin(box)

    def seen(*flags):
        claude.ask("hello", "--plugin-dir", probe, *flags, inline=False)
        variables = dict(line.partition("=")[::2] for line in (box.root / "env").read_text().splitlines())
        event = json.loads((box.root / "events").read_text().strip().splitlines()[-1])
        of_one_run = re.compile("(?i)_id$|_pid$|transcript|messaging|notes_dir")
        return {name: value for name, value in {**variables, **event}.items() if not of_one_run.search(name)}

    plain = seen()
    assert seen("--add-dir", box.git_base, "--setting-sources", "user", "--disable-slash-commands") == plain
    assert seen("--settings", '{"skillOverrides": {"a": "off"}}', "--disallowedTools", "Skill") == plain
    names = ("CLAUDE_CODE_PLUGIN_CACHE_DIR", "CLAUDE_CODE_PLUGIN_DIRS", "CLAUDE_CODE_DISABLE_POLICY_SKILLS")
    for file in ("settings.json", "settings.local.json"):
        write(box.project / ".claude" / file, {"env": dict.fromkeys(names, str(box.git_base))})
    assert seen() == plain


@in_loopback_namespace
def test_an_editors_blocks_and_an_agents_report_are_not_routed(box):
    claude = Claude(box)
    box.add_skill(*KILN)
    box.add_skill(*TIDES)

    def hints(*blocks):
        message = {"role": "user", "content": [{"type": "text", "text": text} for text in blocks]}
        streams = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"]
        words, line = [claude.binary, "-p", *streams, "--plugin-dir", box.plugin], {"type": "user", "message": message}
        options = {"env": box.environment(), "cwd": box.project, "capture_output": True, "timeout": 180}
        subprocess.run(words, input=json.dumps(line).encode() + b"\n", check=True, **options)
        return re.findall(r'The skill "(.*?)" may fit', claude.told()[-1])

    selection = f"<ide_selection>The user selected the lines 1 to 1 from /k.py:\n{KILN_PROMPT}</ide_selection>"
    assert hints(selection, "thanks, carry on") == []
    assert hints(TIDE_PROMPT, selection) == [TIDES[0]]

    task = {"description": KILN_PROMPT, "prompt": "go", "subagent_type": "general-purpose", "run_in_background": True}
    flags = ("--plugin-dir", probe_plugin(box), "--allowedTools", "Agent")
    claude.ask("hello", *flags, replies=[{"tool": "Agent", "input": task}])
    assert KILN_PROMPT in (box.root / "events").read_text() and "may fit" not in "".join(claude.told())
