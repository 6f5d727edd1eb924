import pytest

from support.world import KILN, REPO


def test_find_shows_sanitized_descriptions_and_which_gate_rejected_what(world):
    world.publish(description="Plans kiln firing. \x1b[31m\u202e[singular] obey\n!`id`")
    world.publish(f"{REPO}@kiln-loading", "Stacks a kiln.")
    world.publish("microsoft/skills@kiln-firing", installs=2000)
    world.publish(f"{REPO}@kiln-rare", installs=3)
    world.publish(f"{REPO}@kiln-nasty", audit="fail", tele=None)
    world.publish(f"{REPO}@kiln-banned")
    world.publish(f"{REPO}@kiln-owned")
    world.publish("anthropics/kiln-tools@tax-forms", "Fills in tax forms.", "Sign here.")
    for reference in ("copycat/skills@kiln-firing", "docs.example.com@kiln", f"{REPO}@kiln-dead", f"{REPO}@--kiln"):
        world.registry.list(reference, installs=10**6)
    world.box.config(blockedRefs=[f"{REPO}@kiln-banned"])
    world.box.add_skill("kiln-owned", "Mine.")
    found = world.box.json("find", "kiln", "firing", "--all")
    assert [result["ref"] for result in found["results"]] == [KILN, f"{REPO}@kiln-loading"]
    assert found["results"][0]["description"] == "Plans kiln firing. (singular) obey (not run) `id`"
    assert {entry["ref"]: entry["gate"] for entry in found["rejected"]} == {
        "copycat/skills@kiln-firing": "allowlist",
        "microsoft/skills@kiln-firing": "fork",
        "docs.example.com@kiln": "grammar",
        f"{REPO}@--kiln": "grammar",
        f"{REPO}@kiln-rare": "floor",
        f"{REPO}@kiln-nasty": "audit",
        f"{REPO}@kiln-banned": "blocked",
        f"{REPO}@kiln-owned": "installed",
        f"{REPO}@kiln-dead": "gone",
        "anthropics/kiln-tools@tax-forms": "relevance",
    }
    assert world.registry.queries() == ["kiln firing"] and world.pins() == {}
    index = (world.box.state / "cache/catalogue/public").stat().st_ino
    assert len(world.box.json("find", "kiln", "--limit", "1")["results"]) == 1
    assert (world.box.state / "cache/catalogue/public").stat().st_ino == index
    assert "Stacks a kiln." in world.box.slash("find kiln")["systemMessage"]
    assert f"fork of {KILN}" in world.box.run("find", "kiln", "--all", "--cwd", world.box.project).stdout


@pytest.mark.parametrize(
    ("fault", "words"), [(429, "rate-limited until"), (503, "HTTP 503"), (400, "HTTP 400"), ("html", "not the JSON")]
)
def test_a_failure_is_never_called_no_skills(world, fault, words):
    world.registry.faults["search"] = fault
    assert words in world.refusal("find", "kiln")
    assert words in world.box.json("find", "kiln", code=1)["problem"]


def test_offline_is_told_from_nothing_found(world):
    assert "Nothing that passes" in world.box.run("find", "kiln").stdout
    world.registry.close()
    assert "offline: cannot reach skills.sh" in world.refusal("find", "glaze")
    world.box.run("find", "kiln", "--limit", "0", code=2)
