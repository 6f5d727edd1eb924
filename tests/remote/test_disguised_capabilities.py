"""Disguised keys and mentions are refused on every way in: `add`, `sync` and a pack."""

from singular.trust.tree import REGULAR, File, content_hash, file_hashes
from support.sandbox import write
from support.skill_grammar import HOOK, KEY_SPELLINGS, MENTION_SPELLINGS
from support.world import REPO

TYPO = "description: Use for: notes"


def test_disguised_capabilities_are_refused_by_add_sync_and_from_a_pack_while_the_typo_installs(world):
    keys = [
        spelling.format(key=key, value=value, code=ord(key[0]), rest=key[1:])
        for key, value in (("hooks", HOOK), ("allowed-tools", "Bash"))
        for spelling in KEY_SPELLINGS
    ]
    keys.append(f"license: 'a: b\n&a hooks: {HOOK}\n--- x'")
    parts = [(f"{key}\n", "") for key in keys] + [("", mention) for mention in MENTION_SPELLINGS]
    parts = {**{f"case-{number}": part for number, part in enumerate(parts)}, "typo": ("", "Fine.")}
    texts = {name: f"---\n{key}name: {name}\n{TYPO}\n---\n{body}\n" for name, (key, body) in parts.items()}
    commit = world.repository().commit({f"skills/{name}/SKILL.md": text for name, text in texts.items()})
    for name in texts:
        world.registry.list(f"{REPO}@{name}")
    box, far, pack = world.box, world.other_machine(git=False), world.box.root / "skills.zip"
    box.run("pack", "-o", pack, *(f"{REPO}@{name}" for name in texts))
    far.run("sources", "add", pack, "--name", "usb")

    lock = {}
    for name, text in texts.items():
        files = [File("SKILL.md", REGULAR, text.encode())]
        lock[name] = {"ref": f"{REPO}@{name}", "name": name, "source": f"https://github.com/{REPO}", "commit": commit}
        lock[name].update(path=f"skills/{name}", contentHash=content_hash(files), files=file_hashes(files))
    for machine in (box, far):
        write(machine.project / "singular.lock", {"version": 1, "skills": lock})
        synced = machine.run("sync", "--yes", "--allow-scripts", code=1)
        machine.run("add", f"{REPO}@typo")
        for name in texts.keys() - {"typo"}:
            refusal = machine.run("add", f"{REPO}@{name}", "--yes", "--allow-scripts", code=1).stderr
            cause = refusal.splitlines()[1].strip()
            assert cause.startswith("SKILL.md:") and ("frontmatter" in cause or "@file mention" in cause)
            assert f"refused {REPO}@{name}:" in synced.stdout + synced.stderr
        installed = [*machine.skills.iterdir(), *machine.project.glob(".claude/skills/*")]
        assert {folder.name for folder in installed} == {"typo"}
