import base64

from support.sandbox import skill_text, write
from support.server import Server


def test_the_text_is_sent_once_with_the_valid_fields(box):
    extra = 'allowScripts: "true"\nallow_network: true\ntimeoutMs: 5\ntimeout_ms: 9\nstrategy: odd\nn: 1.5'
    path = box.add_skill("kiln", "Fires pots.", "Heat slowly.", extra)
    server = Server(box)
    payload = server.call("get", name="kiln")
    assert (payload["allowScripts"], payload["allowNetwork"], payload["timeoutMs"]) == (False, True, 9)
    assert (payload["body"], payload["extra"]) == ("Heat slowly.\n", {"n": 1.5})
    assert not {"raw", "strategy", "scriptsDir"} & set(payload)
    assert server.call("get", name="kiln", raw=True)["raw"] == path.read_text()
    assert '"used",["kiln"]' in (box.state / "usage.log").read_text()


def test_bundled_files_are_listed_and_read_only_from_inside_the_folder(box):
    folder = box.add_skill("kiln", "Fires pots.").parent
    secret = write(box.home / "secret.txt", "secret")
    for name in ("refs/cônes.md", ".env", ".git/config", "scripts/a.py"):
        write(folder / name, "text")
    write(folder / "logo.png", b"\x89PNG")
    write(folder / "big.txt", "x" * 2_000_000)
    for link, target in {
        "out": secret,
        "outdir": box.home,
        "to-dot": folder / ".env",
        "in": folder / "logo.png",
    }.items():
        (folder / link).symlink_to(target)
    box.add_skill("inner", "Hidden.", extra="disable-model-invocation: true", root=folder)
    server = Server(box)
    assert server.call("get", name="kiln")["files"] == ["big.txt", "in", "logo.png", "refs/cônes.md", "scripts/a.py"]
    assert server.call("get", name="kiln", file="refs/cônes.md")["content"] == "text"
    assert base64.b64decode(server.call("get", name="kiln", file="logo.png")["content"]) == b"\x89PNG"
    assert "limit" in server.refusal("get", name="kiln", file="big.txt")
    refused = ["out", "outdir/secret.txt", "to-dot", ".env", ".git/config", "../../../secret.txt", str(secret), "refs"]
    for name in [*refused, "inner/SKILL.md", "a\0b", "\ud800", "x" * 9000]:
        assert server.refusal("get", name="kiln", file=name).startswith("File not available")


def test_a_loose_skill_has_no_bundled_files(box):
    write(box.root / "library" / "loose.md", skill_text("loose", "Pots."))
    write(box.root / "library" / "diary.txt", "private")
    server = Server(box, "--folder", box.root / "library")
    assert server.call("get", name="loose")["files"] == []
    assert "SKILL.md" in server.refusal("get", name="loose", file="diary.txt")


def test_a_shadowed_skill_can_be_fetched(box):
    library = box.root / "library"
    old = box.add_skill("kiln", "Pots.", "old", root=library / "kit" / "1.9.0")
    box.add_skill("kiln", "Pots.", "new", root=library / "kit" / "1.10.0")
    box.add_skill("kiln", "Pots.", "own")
    box.config(folders=[{"path": str(library), "alias": "lib"}])
    server = Server(box)
    winner = server.call("get", name="kiln")
    assert winner["body"] == "own\n" and len(winner["namesakes"]) == 2
    assert server.call("get", name="kiln", sourcePath=str(old))["shadowedBy"] == winner["sourcePath"]
    assert server.call("get", name="kiln", folder="lib")["body"] == "new\n"
    assert server.call("get", name="kiln", folder=str(old.parent))["body"] == "old\n"


def test_a_miss_suggests_and_an_exclusion_explains(box):
    box.add_skill("tide-table", "Tides.")
    box.add_skill("banned", "Pots.")
    box.add_skill("manual", "Pots.", extra="disable-model-invocation: true")
    risky = box.add_skill("risky", "Pots.", "```python\neval(x)\n```")
    box.config(blacklist=["ban*"])
    server = Server(box)
    assert server.names() == ["tide-table"]
    assert server.refusal("get", name="zzz") == "Skill not found: zzz"
    assert server.refusal("get", name="Tide-tabel") == "Skill not found: Tide-tabel (did you mean tide-table?)"
    for name, cause in {"banned": "blacklisted", "manual": "disable-model-invocation", "risky": "audit"}.items():
        assert cause in server.refusal("get", name=name) and cause in server.refusal("invoke", name=name)
    assert "audit" in server.refusal("get", name="risky", sourcePath=str(risky))
