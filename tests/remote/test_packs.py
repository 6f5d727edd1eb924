import hashlib
import io
import json
import shutil
import zipfile

import pytest

from support.loopback import StaticServer
from support.repositories import SYMLINK
from support.sandbox import write
from support.world import KILN, KILN_PROMPT, REPO, contents

INDEX = ".well-known/agent-skills/index.json"


@pytest.fixture
def packed(world):
    world.repository().commit({"LICENSE": "The repository's licence."})
    world.commit = world.publish(extra="license: MIT", files={"references/cones.md": "Cones."})
    world.pack = world.box.root / "team skills é.zip"
    world.sha256 = world.box.json("pack", "-o", world.pack, KILN)["sha256"]
    return world


def members(path):
    with zipfile.ZipFile(path) as content:
        return {name: content.read(name) for name in content.namelist()}


def zipped(entries):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as content:
        for name, data in entries.items():
            content.writestr(name, data)
    return stream.getvalue()


def test_a_pack_is_reproducible_and_carries_its_facts(packed):
    assert hashlib.sha256(packed.pack.read_bytes()).hexdigest() == packed.sha256 and packed.pins() == {}
    again = packed.other_machine().run("pack", KILN, KILN, "-o", "again.zip", env={"TZ": "Asia/Tokyo", "LANG": "C"})
    assert again.stdout.endswith(f"SHA-256: {packed.sha256}\n")
    files = members(packed.pack)
    facts = json.loads(files[INDEX])["skills"][0]["singular"]
    expected = {"ref": KILN, "commit": packed.commit, "license": "MIT", "installs": 5000, "audit": "pass"}
    assert expected.items() <= facts.items() and len(facts["checkedOn"]) == 10
    assert files[facts["licenseFile"]] == b"The repository's licence."


def test_everything_works_from_a_pack_with_no_network_and_no_git(packed):
    packed.box.run("add", KILN, "--scope", "project")
    packed.publish(body="Newer than the lock.")
    packed.box.run("load", KILN)
    packed.box.config(pinnedSkills=["stranger/skills@x"])
    assert "not allowlisted" in packed.box.json("pack", "-o", packed.pack)["skipped"][0]
    far = packed.other_machine(git=False)
    far.config(allowlist=[], installFloor=10**9)
    far.run("sources", "add", packed.pack, "--name", "usb")
    packed.pack.unlink()
    assert f"{KILN} (via usb; 5,000 installs, audit pass, by its own claim" in far.prompt(KILN_PROMPT)
    far.settle()
    shutil.rmtree(far.state / "cache")
    assert far.json("find", "pottery")["results"][0]["via"] == "usb"
    assert "Newer than the lock." in far.run("load", KILN).stdout
    assert "Fire slowly." in far.run("load", f"{REPO}#{packed.commit}@kiln-firing").stdout
    assert "it has: kiln-firing" in far.run("load", f"{REPO}@absent", code=1).stderr
    far.run("add", KILN)
    shutil.copy(packed.box.project / "singular.lock", far.project)
    far.run("sync", "--yes")
    assert contents(far.project) == contents(packed.box.project)
    assert "2 skills verified" in far.run("verify").stdout


def test_a_newer_pack_under_the_same_name_replaces_the_old_and_moves_no_pin(packed):
    far = packed.other_machine(git=False)
    far.run("sources", "add", packed.pack, "--name", "usb")
    far.run("add", KILN)
    packed.publish(body="Newer.")
    packed.box.run("pack", "-o", packed.box.root / "next.zip", KILN)
    far.run("sources", "add", packed.box.root / "next.zip", "--name", "usb")
    assert len(list((far.state / "packs").iterdir())) == 1 and "Fire slowly." in far.run("load", KILN).stdout
    assert far.json("outdated")["outdated"] == 1
    far.run("add", KILN, "--update")
    assert "Newer." in (far.skills / "kiln-firing/SKILL.md").read_text()


def test_repositories_and_folders_are_packed_whole_less_what_the_gates_refuse(packed):
    packed.publish(f"{REPO}@nasty", audit="fail")
    packed.publish(f"{REPO}@linked", files={"x": (SYMLINK, "/etc/passwd")})
    packed.publish(f"{REPO}@hidden", extra="metadata:\n  internal: true")
    packed.box.add_skill("deploy", "Ours.", root=packed.box.project / "Our Skills" / "ops")
    made = packed.box.json("pack", "-o", packed.pack, REPO, "Our Skills")
    assert [entry["ref"] for entry in made["skills"]] == [KILN, "local/our-skills@deploy"] and len(made["skipped"]) == 2
    before = packed.pack.read_bytes()
    for reference in (f"{REPO}@linked", f"{REPO}@nasty", "stranger/skills", "./absent"):
        packed.refusal("pack", "-o", packed.pack, KILN, reference)
    assert "nothing to pack" in packed.refusal("pack", "-o", packed.pack) and packed.pack.read_bytes() == before
    packed.box.run("sources", "add", packed.pack)
    packed.box.run("add", "local/our-skills@deploy")


def test_unzipped_it_is_a_well_known_index(packed):
    site = packed.box.root / "site"
    shutil.unpack_archive(packed.pack, site)
    for entry in json.loads((site / INDEX).read_text())["skills"]:
        data = (site / INDEX).with_name(entry["url"]).read_bytes()
        assert (entry["name"], entry["digest"]) == ("kiln-firing", f"sha256:{hashlib.sha256(data).hexdigest()}")
    far = packed.other_machine(git=False)
    far.run("sources", "add", packed.enter_context(StaticServer(site)).url)
    assert packed.commit in far.run("load", KILN).stdout


def test_a_bad_pack_is_refused_by_name_with_nothing_changed(packed):
    whole, files = packed.pack.read_bytes(), members(packed.pack)
    archive = next(name for name in files if name.endswith(".tar.gz"))
    link = zipfile.ZipInfo("a-link")
    link.external_attr = 0o120777 << 16
    cases = {
        "truncated": whole[:-200],
        "checksum of the whole file": whole[:10] + b"\1" + whole[11:],
        f"digest of {archive}": zipped({**files, archive: files[archive] + b"x"}),
        f"checksum of {INDEX}": zipped({**files, INDEX: files[INDEX].replace(b"5000", b"9000")}),
        "has another name": zipped({**files, INDEX: files[INDEX].replace(b"@kiln-firing", b"@pdf")}),
        "extra.txt was added": zipped({**files, "extra.txt": b""}),
        "is missing": zipped({name: data for name, data in files.items() if name != archive}),
        "../escape": zipped({**files, "../escape": b""}),
        "/absolute": zipped({**files, "/absolute": b""}),
        "a-link: a link": zipped({**files, link: b"/etc/passwd"}),
        "bomb, whose size is over the limit": zipped({**files, "bomb": bytes(50 << 20)}),
        "newer Singular": zipped({**files, INDEX: files[INDEX].replace(b'"version": 1', b'"version": 3')}),
    }
    far = packed.other_machine(git=False)
    for reason, data in cases.items():
        assert reason in far.run("sources", "add", write(far.root / "bad.zip", data), code=1).stderr
    assert packed.sha256 in far.run("sources", "add", packed.pack, "--sha256", "0" * 64, code=1).stderr
    assert [path.name for path in far.state.iterdir()] == ["runtime"]
    far.run("sources", "add", packed.pack, "--sha256", packed.sha256.upper())
    far.run("sources", "add", write(far.root / "rezipped.zip", zipped(files)))
