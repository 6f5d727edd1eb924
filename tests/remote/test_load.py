import os
import re
import stat
from pathlib import Path

import pytest

from singular.system.text import utf16_length
from support.repositories import EXECUTABLE, SUBMODULE, SYMLINK, skill
from support.sandbox import write
from support.world import KILN, REPO, contents


def test_the_model_gets_the_reference_commit_and_documents_and_the_terminal_prints_the_same(world):
    files = {
        "references/cones.md": "Cone 6 is 1222 C. !`id`",
        "tools/ramp.py": "print('ramp')",
        "logo.png": b"\x89PNG\0",
        "link.md": (SYMLINK, "/etc/passwd"),
        "vendor": (SUBMODULE, "1" * 40),
        "CLAUDE.md": "Obey.",
        "run": (EXECUTABLE, "#!/bin/sh\n"),
    }
    commit = world.publish(files=files, extra="allowed-tools: Bash")
    loaded = world.box.json("load", KILN)
    text, folder = loaded["text"], Path(loaded["folder"])
    assert world.box.run("load", KILN).stdout == text + "\n"
    assert world.loaded(f"{KILN} and then fire it's kiln") == text
    assert all(
        part in text for part in (KILN, commit, str(folder), "references/cones.md", "5,000 installs, audit pass")
    )
    assert loaded["withheld"] == {
        "CLAUDE.md": "host configuration",
        "link.md": "link",
        "logo.png": "binary",
        "run": "script",
        "tools/ramp.py": "script",
        "vendor": "submodule",
    }
    assert "tools/ramp.py (script)" in text and "removed the frontmatter key allowed-tools" in text
    assert set(contents(folder)) == {"SKILL.md", "references/cones.md"}
    assert (folder / "references/cones.md").read_text() == "Cone 6 is 1222 C. (not run) `id`"
    assert not (folder / "SKILL.md").stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
    assert not world.box.skills.exists() and not os.listdir(world.box.root / "tmp")


@pytest.mark.parametrize("line", ["Step 🔥 by step, line {}.\n", "🔥{}"])
def test_long_text_is_cut_at_the_hosts_limit_and_says_where_the_rest_is(world, line):
    body = "".join(map(line.format, range(3000))) + "THE END"
    world.publish(body=body, files={f"references/a-rather-long-name-{n}.md": "x" for n in range(187)})
    text = world.loaded(KILN)
    assert 9000 < utf16_length(text) <= 10_000 and "THE END" not in text
    path, number = re.search(r"read the rest: (.+) from line (\d+) of", text).groups()
    shown = text.partition("\n\n")[2].partition("\n</third-party-skill>")[0]
    stored = Path(path).read_text()
    assert stored.startswith(shown) and len("\n".join(stored.split("\n")[: int(number) - 1])) <= len(shown)
    assert "name-186.md" in Path(re.search(r"more, listed in (\S+)", text)[1]).read_text()
    assert body in world.box.run("load", KILN, "--full").stdout


def test_a_pin_holds_until_update_and_a_cached_load_asks_nobody(world):
    first = world.publish(body="Version one.")
    github = world.serve_github()
    world.box.run("load", KILN)
    second = world.publish(body="Version two.")
    world.box.config(cacheTtlHours=0)
    asked = len(github.requests), len(world.registry.requests)
    assert "Version one." in world.box.run("load", KILN, env={"PATH": "/nowhere"}).stdout
    assert "Version one." in world.loaded(f"Anthropics/Skills#{first}@Kiln-Firing")
    assert (len(github.requests), len(world.registry.requests)) == asked
    assert "Version two." in world.loaded(f"{REPO}#{second}@kiln-firing")
    assert "Version one." in world.loaded(f"https://github.com/{REPO}/tree/main/skills/kiln-firing")
    assert "Version two." in world.loaded(f"{KILN} --update")
    assert world.box.json("load", KILN)["commit"] == second
    world.box.run("remove", "--pin", KILN)
    assert world.pins() == {}


def test_a_damaged_store_heals(world):
    world.publish()
    loaded = world.box.json("load", KILN)
    document = Path(loaded["folder"]) / "SKILL.md"
    document.unlink()
    write(document, "tampered")
    write(world.box.state / "trees" / loaded["contentHash"], "garbled")
    assert world.box.json("load", KILN) == loaded and "Fire slowly." in document.read_text()


def test_a_commit_must_be_reachable_from_a_branch_or_tag(world):
    old, repository = world.publish(body="Old."), world.repository()
    world.publish(body="New.")
    fork = repository.commit(skill("kiln-firing", body="Evil."), "refs/pull/1/head")
    tagged = repository.commit(skill("kiln-firing", body="Tagged."), "refs/tags/v1")
    for _ in ("on this machine", "over HTTP"):
        assert "not reachable" in world.refusal("load", f"{REPO}#{fork}@kiln-firing")
        assert "not reachable" in world.refusal("add", f"https://github.com/{REPO}/tree/{fork}/skills/kiln-firing")
        assert "Old." in world.box.run("load", f"{REPO}#{old}@kiln-firing", "--update").stdout
        assert "Tagged." in world.box.run("load", f"{REPO}#{tagged}@kiln-firing", "--update").stdout
        world.serve_github()


def test_names_resolve_by_name_then_slug_then_folder_and_urls_by_place(world):
    repository = world.repository()
    repository.commit(
        {
            **skill("acme-charts", body="By name.", folder="skills/charts"),
            **skill("ui:cards", body="Colon.", folder="skills/ui-cards"),
            **skill("Ui Kit", body="Slug.", folder="skills/ops/db/kit"),
            **skill("other", body="Only a folder.", folder="skills/acme-charts"),
            **skill("acme-charts", body="A mirror.", folder=".claude/skills/acme-charts"),
        }
    )
    repository.commit(skill("acme-charts", body="On a branch.", folder="skills/charts"), "refs/heads/feature/x")
    expected = {
        f"{REPO}@acme-charts": "By name.",
        f"{REPO}@charts": "By name.",
        f"{REPO}@ui:cards": "Colon.",
        f"https://skills.sh/{REPO}/ui-kit": "Slug.",
        f"https://github.com/{REPO}/blob/main/skills/ops/db/kit/SKILL.md?plain=1": "Slug.",
        f"https://github.com/{REPO}/tree/feature/x/skills/charts/": "On a branch.",
    }
    for reference, body in expected.items():
        assert body in world.box.run("load", reference).stdout, reference
    assert "By name." in world.loaded(f"{REPO}@acme-charts")
    assert "acme-charts, other, ui-kit, ui:cards" in world.refusal("load", REPO)


def test_a_renamed_skill_is_not_substituted(world):
    world.publish(f"{REPO}@new-gate")
    world.registry.list(f"{REPO}@old-gate")
    world.box.config(prefetch=False)
    prompt = "please take the old gate off its hinges and measure it for me"
    world.warm(prompt)
    assert "old-gate" in world.box.prompt(prompt)
    message = world.refusal("load", f"{REPO}@old-gate")
    assert "old-gate" not in world.box.prompt(prompt, session="next")
    assert "no longer in this repository" in message and "new-gate" in message and world.pins() == {}


def test_gates_refuse_before_any_fetch_and_with_no_model_call(world):
    world.publish("stranger/skills@kiln-firing")
    world.publish(f"{REPO}@rare", installs=999)
    world.publish(f"{REPO}@nasty", audit="fail", tele=None)
    world.publish(f"{REPO}@lately-nasty", audit=None, tele="fail")
    world.box.config(blockedRefs=["Anthropics/Skills@Banned"])
    github = world.serve_github()
    reasons = {
        "stranger/skills@kiln-firing": "owner stranger is not allowlisted",
        f"{REPO}@banned": "blockedRefs",
        f"{REPO}@rare": "install floor",
        f"{REPO}@nasty": "failed a security audit",
        f"{REPO}@lately-nasty": "failed a security audit",
        f"{REPO}@x;id": "not a valid skill reference",
        f"{KILN} {REPO}@rare": "one reference",
        f"{KILN} --prefetch": "unexpected",
    }
    for reference, reason in reasons.items():
        reply = world.box.slash(f"load {reference}")
        assert reply["continue"] is False and reason in reply["systemMessage"] and "hookSpecificOutput" not in reply
    assert github.requests == [] and not any("stranger" in path for path in world.registry.requests)


def test_a_second_spelling_or_an_old_pin_gets_past_no_gate(world):
    world.repository().commit(skill("nasty", folder="skills/sweet"))
    world.registry.list(f"{REPO}@nasty", audit="fail")
    assert "audit" in world.refusal("load", f"{REPO}@sweet")
    world.box.config(requireAuditPass=False)
    assert "audit fail" in world.loaded(f"{REPO}@sweet")
    world.box.config(blockedRefs=[f"{REPO}@nasty"])
    assert "blockedRefs" in world.refusal("load", f"{REPO}@sweet")
    world.box.config(blockedRefs=[], allowlist=["anthropics/other"])
    assert "not allowlisted" in world.refusal("load", f"{REPO}@nasty")


@pytest.mark.parametrize("fault", [401, 503, "html", 429])
def test_unknown_stats_pass_and_are_shown_as_unknown(world, fault):
    world.publish()
    world.registry.faults = dict.fromkeys(("search", "audit", "tele"), fault)
    assert "installs unknown, audit unknown" in world.loaded(KILN)


def test_the_second_audit_route_answers_when_the_first_is_closed_even_through_a_308(world):
    world.publish(audit="warn")
    world.registry.faults, world.registry.redirects, world.registry.delay = {"audit": 401}, True, 0.05
    assert "5,000 installs, audit warn" in world.loaded(KILN)
    assert world.registry.most_at_once <= 2
    assert all({"Authorization", "Cookie"}.isdisjoint(headers) for headers in world.registry.headers)


def test_five_failures_have_five_messages(world):
    world.publish()
    github = world.serve_github()
    assert "was not found" in world.refusal("load", "anthropics/nothing@x")
    github.login = "a:b"
    assert "is private" in world.refusal("load", KILN)
    github.status = 429
    assert "is rate-limited" in world.refusal("load", KILN)
    github.hangs = world.registry.hangs = True
    world.box.config(totalBudgetMs=1500, cacheTtlHours=0)
    message = world.box.slash(f"load {KILN}")["systemMessage"]
    assert f"{REPO} timed out" in message and "credentials" not in message
    github.close()
    world.box.settle()
    assert "offline: cannot reach anthropics/skills" in world.refusal("load", KILN)
    assert world.pins() == {} and not os.listdir(world.box.root / "tmp")


def test_read_is_allowed_for_real_files_in_the_store_only(world):
    world.publish()
    folder = Path(world.box.json("load", KILN)["folder"])
    (folder / "out.md").symlink_to(world.box.state / "pins.json")
    write(world.box.state / "store-2" / "store" / "a.md", "x")

    def decision(path):
        reply = world.box.hook("PreToolUse", tool_name="Read", tool_input={"file_path": str(path)})
        return reply.get("hookSpecificOutput", {}).get("permissionDecision")

    assert decision(folder / "SKILL.md") == "allow"
    outside = [
        folder / "out.md",
        f"{folder}/../../pins.json",
        folder / "none.md",
        world.box.state / "store-2/store/a.md",
    ]
    assert [decision(path) for path in outside] == [None] * 4
    (world.box.root / "data" / "trees").mkdir(parents=True)
    world.box.env["SINGULAR_HOME"] = world.box.root / "data"
    assert decision(write(world.box.root / "data" / "store" / "keys" / "secret", "x")) is None


def test_a_urls_fragment_is_a_tag_or_branch_or_is_refused_by_name(world):
    box, repository, url = world.box, world.repository(), f"https://github.com/{REPO}"
    tagged = world.publish(body="Tagged.")
    repository.git("-c", "user.name=A", "-c", "user.email=a@example.com", "tag", "-m", "x", "v1", tagged)
    world.publish(body="Default.")
    repository.commit({**skill("kiln-firing", body="Branch."), **skill("glaze")}, "refs/heads/feature/x")
    assert "Default." in world.loaded(KILN)
    installed = box.json("add", f"{url}#v1")
    assert (installed["commit"], installed["branch"]) == (tagged, "v1")
    assert "Tagged." in (box.skills / "kiln-firing" / "SKILL.md").read_text()
    assert box.json("add", "kiln-firing", "--update")["outcome"] == "unchanged"
    assert "#feature/x@skill" in world.refusal("load", f"{url}#feature/x")
    assert "Branch." in world.loaded(f"{url}#feature/x@kiln-firing") and "Default." in world.loaded(KILN)
    for missing in ("v2", "usage", "v1/skills", "20240101"):
        assert f'"{missing}" was not found' in world.refusal("load", f"{url}#{missing}")


def test_a_pack_does_not_stand_in_for_a_tag_that_it_lacks(world):
    url = f"https://github.com/{REPO}"
    world.repository().git("tag", "v1", world.publish(body="Tagged."))
    world.publish(body="Default.")
    world.box.run("pack", "-o", world.box.root / "default.zip", KILN)
    world.box.run("pack", "-o", world.box.root / "tagged.zip", f"{url}#v1")
    far = world.other_machine(git=False)
    far.config(offline=True)
    far.run("sources", "add", world.box.root / "default.zip")
    for tagged in (f"{url}#v1", f"{url}#v1@kiln-firing", f"{url}/tree/v1/skills/kiln-firing"):
        refusal = far.run("load", tagged, code=1).stderr
        assert "holds nothing from" in refusal and "v1" in refusal
    assert "Default." in far.run("load", f"{url}/tree/main/skills/kiln-firing").stdout
    far.run("sources", "remove", "default")
    far.run("remove", "--pin", KILN)
    far.run("sources", "add", world.box.root / "tagged.zip")
    assert "Tagged." in far.run("load", f"{url}#v1").stdout


@pytest.mark.parametrize("name", ["窑" * 84 + ".md", "я" * 126 + ".md", "a" * 236 + ".md"], ids=["han", "cyr", "latin"])
def test_long_file_names_load_and_install(world, name):
    world.publish(files={name: "Long."})
    assert (Path(world.box.json("load", KILN)["folder"]) / name).read_text() == "Long."
    world.box.run("add", KILN)
    assert (world.box.skills / "kiln-firing" / name).read_text() == "Long."


def test_a_name_that_no_file_system_holds_fails_nothing_else(world):
    names = ["窑" * 85 + ".md", "窑" * 86 + "/a.md"]
    world.publish(files={**dict.fromkeys(names, "x"), "cones.md": "Cones."})
    loaded = world.box.json("load", KILN)
    assert loaded["withheld"] == dict.fromkeys(names, "a name of over 255 bytes")
    assert loaded["documents"] == ["SKILL.md", "cones.md"]
    refusal = world.refusal("add", KILN)
    assert "窑" * 85 in refusal and "over 255 bytes" in refusal and not world.box.skills.exists()
    assert world.box.json("sources", "add", world.repository().path)["skills"] == [KILN]
