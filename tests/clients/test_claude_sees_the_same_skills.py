"""Singular names a skill for the Skill tool exactly when the real Claude Code offers it under that name."""

import json
import re
import subprocess

from support.claude import Claude
from support.namespace import in_loopback_namespace
from support.sandbox import skill_text, write

# Every skill here has this in its name, which tells it from the built-in ones.
MARK = "zoo"
COMMAND = "---\ndescription: Does a thing.\n---\nDo it.\n"


def skill(folder, extra="", name=None):
    write(folder / "SKILL.md", skill_text(name or folder.name, f"Looks after {folder.name}.", extra=extra))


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
    write(box.skills / "zoo-kit" / "commands" / "go.md", COMMAND)
    skill(box.skills / "zoo-both")
    write(box.skills / "zoo-both" / ".claude-plugin" / "plugin.json", {"name": "zoo-both"})
    for path in ("zoo-command.md", "zoo-group/sub.md"):
        write(box.claude / "commands" / path, "Does a thing.\n")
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
    write(start / ".claude" / "commands" / "zoo-project-command.md", "Does a thing.\n")


def marketplace(folder):
    for name in ("zoo-on", "zoo-disabled"):
        manifest = {"name": name, "skills": ["./more", "./lone"], "commands": ["./extra/one.md", "./others"]}
        write(folder / name / ".claude-plugin" / "plugin.json", manifest)
        for path in ("skills/usual", "more/second", "lone"):
            skill(folder / name / path, name=f"alias-{path[-3:]}")
        for path in ("commands/go.md", "extra/one.md", "extra/unlisted.md", "others/two.md"):
            write(folder / name / path, COMMAND)
    write(folder / "zoo-usual" / ".claude-plugin" / "plugin.json", {"name": "zoo-usual"})
    for path in ("commands/go.md", "commands/deep/er.md"):
        write(folder / "zoo-usual" / path, COMMAND)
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


def compare(box, through_git):
    claude, start, market = Claude(box), box.project / "app", box.root / "market"
    own_folders(box, start)
    plugins = marketplace(market)
    write(
        box.home / ".gitconfig",
        f'[user]\nname=t\nemail=t@example.com\n[url "{box.root}/"]\ninsteadOf=https://git.example.com/',
    )
    for folder, words in ((box.project, "init"), (market, "init"), (market, "add ."), (market, "commit -m m")):
        subprocess.run(["git", *words.split()], cwd=folder, env=box.environment(), check=True, capture_output=True)
    (box.root / "market.git").symlink_to(market)
    steps = [("marketplace", "add", "https://git.example.com/market.git" if through_git else market)]
    for step in [*steps, *(("install", f"{name}@m") for name in plugins), ("disable", "zoo-disabled@m")]:
        done = claude.cli("plugin", *step)
        assert done.returncode == 0, done.stdout + done.stderr
    settings = json.loads((box.claude / "settings.json").read_text())
    write(
        box.claude / "settings.json",
        {**settings, "skillOverrides": {"zoo-off": "off", "zoo-typed": "user-invocable-only"}},
    )

    claude.ask("hello", inline=False, cwd=start)
    offered = {name for name in re.findall(r"^- (\S+?):?(?: |$)", claude.told()[0], re.M) if MARK in name}
    ours = box.json("skills", "list", "--verbose", cwd=start)["skills"]
    by_file = {"zoo-nested", "zoo-lower", "zoo-paths", "zoo-below"}
    assert len(offered) > 15
    assert {skill["name"] for skill in ours} == offered | by_file


@in_loopback_namespace
def test_with_a_local_marketplace(box):
    compare(box, through_git=False)


@in_loopback_namespace
def test_with_a_git_marketplace(box):
    compare(box, through_git=True)
