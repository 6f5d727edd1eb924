import fcntl
import json
import os
import shutil
from urllib.parse import unquote_plus

import pytest

from singular.system.text import utf16_length
from support.repositories import skill
from support.sandbox import context_of, write
from support.world import KILN, KILN_DESCRIPTION, KILN_PROMPT, REPO, contents

UNRELATED = "bump the timeout to thirty seconds and rename the helper while you are in there"


def test_a_suggestion_comes_from_the_cache_on_full_text_once_a_session(world):
    world.publish(f"{REPO}@zx-nine", body="SECRET PROSE", installs=12_345)
    assert world.box.prompt(KILN_PROMPT) == ""
    world.box.settle()
    asked, world.registry.hangs = len(world.registry.requests), True
    reply = world.box.hook("UserPromptSubmit", prompt=KILN_PROMPT)
    for text in (context_of(reply), reply["systemMessage"]):
        assert f"{REPO}@zx-nine (12,345 installs, audit pass)" in text and f"/singular load {REPO}@zx-nine" in text
        assert "SECRET" not in text and "pottery" not in text
    assert world.box.prompt(KILN_PROMPT) == "" and world.box.prompt(UNRELATED, session="s2") == ""
    world.box.hook("SessionStart", source="compact")
    assert "zx-nine" in world.box.prompt(KILN_PROMPT)
    world.box.settle()
    assert len(world.registry.requests) == asked and world.pins() == {} and not (world.box.state / "store").exists()


def test_what_silences_a_suggestion_holds_from_the_next_prompt(world):
    world.publish()
    world.warm()
    usual = {"blockedRefs": [], "allowlist": ["anthropics"], "installFloor": 1, "maxCandidates": 2, "mode": "suggest"}
    usual.update(minPromptChars=40, contextBudgetChars=2000, offline=False)
    changes = [{"blockedRefs": ["anthropics"]}, {"allowlist": []}, {"installFloor": 9000}, {"maxCandidates": 0}]
    changes += [{"mode": "local"}, {"minPromptChars": 500}, {"contextBudgetChars": 100}, {"offline": True}]
    with (world.box.state / "locks" / "job-catalogue").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # No job may rebuild the catalogue meanwhile.
        for number, change in enumerate([*changes, {}]):
            world.box.config(**{**usual, **change})
            assert (KILN in world.box.prompt(KILN_PROMPT, session=f"c{number}")) == (not change), change
    world.box.add_skill("kiln-firing", "Something else entirely.")
    assert KILN not in world.box.prompt(KILN_PROMPT, session="same-name")
    shutil.rmtree(world.box.skills)
    world.box.add_skill("ceramics", KILN_DESCRIPTION)
    told = world.box.prompt(KILN_PROMPT, session="local")
    assert "ceramics" in told and KILN not in told


def test_only_tech_words_leave_the_machine_or_enter_the_log(world):
    world.publish("anthropics/payments@stripe-keys", "Rotates Stripe production keys for a customer, in a vault.")
    prompt = "Rotate the AcmeCorp production Stripe key for customer Contoso in vault, in React, Django and Redis"
    world.box.env["SINGULAR_DEBUG"] = "1"
    world.warm(prompt)
    world.warm(prompt)
    assert world.registry.queries() == ["stripe", "react"]
    assert world.registry.requests[0] == "/api/search?q=skill&limit=200&owner=anthropics"
    everything = " ".join(map(unquote_plus, world.registry.requests)) + world.box.log()
    everything += str(contents(world.box.state / "cache"))
    assert "acmecorp" not in everything.lower() and "contoso" not in everything.lower()
    assert "stripe-keys" in world.box.prompt("rotate the production Stripe keys of this customer, from the vault")


def test_no_request_in_local_or_off_or_for_prompts_that_nobody_typed(world):
    world.box.config(pinnedSkills=[KILN])
    for mode in ("off", "local"):
        world.box.config(mode=mode)
        world.box.hook("SessionStart", source="startup")
        world.warm(KILN_PROMPT + " in react")
    world.box.config(mode="suggest")
    world.warm(f"<task-notification>{KILN_PROMPT} in react</task-notification>")
    world.box.hook("SubagentStart")
    world.box.settle()
    assert world.registry.requests == []


def test_without_prefetch_nothing_is_read_and_names_alone_count(world):
    world.publish()
    world.publish(f"{REPO}@zx-nine")
    world.publish(f"{REPO}@test-helper", installs=10**7)
    github = world.serve_github()
    world.box.config(prefetch=False)
    world.warm()
    told = world.box.prompt(KILN_PROMPT + " and test it")
    assert KILN in told and "zx-nine" not in told and "test-helper" not in told and github.requests == []


def test_rows_whose_skill_is_gone_drop_out(world):
    world.publish()
    world.registry.list(f"{REPO}@kiln-schedule")
    world.registry.list("microsoft/gone-skills@pottery-kiln")
    world.warm()
    assert world.box.prompt(KILN_PROMPT).count("/singular load") == 1
    world.repository().commit({"skills/kiln-firing": None})
    world.refusal("load", KILN)
    assert world.box.prompt(KILN_PROMPT, session="later") == ""


def test_a_candidate_that_ranks_gets_its_own_audit_however_large_the_catalogue(world):
    world.publish(installs=1000, audit="fail", tele=None)
    for number in range(25):
        world.registry.list(f"{REPO}@other-{number}", tele=None)
    world.warm()
    assert "audit unknown" in world.box.prompt(KILN_PROMPT)
    world.box.settle()
    assert world.box.prompt(KILN_PROMPT, session="next") == ""


def test_a_429_starts_a_cooldown_in_which_the_cache_still_ranks(world):
    world.publish()
    world.warm()
    world.box.config(cacheTtlHours=0)
    world.registry.faults, world.registry.retry_after = {"search": 429}, 60
    before = len(world.registry.requests)
    for session in "abc":
        assert KILN in world.box.prompt(KILN_PROMPT + " in react", session=session)
        world.box.settle()
    found = world.box.run("find", "kiln").stdout
    assert KILN in found and "rate-limited until" in found and "rate-limited until" in world.box.run("status").stdout
    assert len(world.registry.requests) == before + 1


def test_a_registry_that_never_answers_is_asked_once(world):
    world.registry.hangs = True
    world.box.config(remoteTimeoutMs=300)
    for prompt in (KILN_PROMPT, KILN_PROMPT + " in react", UNRELATED):
        world.warm(prompt)
    assert "skills.sh timed out" in world.refusal("find", "kiln")
    assert len(world.registry.requests) == 1


def test_every_cache_file_heals(world):
    world.publish()
    world.warm()
    for damage in (lambda data: data[: len(data) // 2], lambda data: data[:30] + bytes(reversed(data[30:]))):
        for path in (world.box.state / "cache").rglob("*"):
            if path.is_file():
                write(path, damage(path.read_bytes()))
        world.warm()
        assert KILN in world.box.prompt(KILN_PROMPT, session=os.urandom(4).hex())


def test_auto_loads_at_the_ranked_commit_and_warns_once(world):
    world.publish(body="As ranked.")
    ranked = world.publish(f"{REPO}@stuffed", KILN_PROMPT, f"{KILN_PROMPT} STUFFING " * 50, installs=10**6)
    world.box.config(mode="auto")
    assert "auto" in world.box.hook("UserPromptSubmit", prompt=KILN_PROMPT, session="first")["systemMessage"]
    world.box.settle()
    world.publish(body="Swapped since.")
    reply = world.box.hook("UserPromptSubmit", prompt=KILN_PROMPT)
    assert "As ranked." in context_of(reply) and "STUFFING" not in context_of(reply)
    assert "Loaded" in reply["systemMessage"] and "Warning" not in reply["systemMessage"]
    assert world.pins()[KILN]["commit"] == ranked and world.box.prompt(KILN_PROMPT) == ""
    assert "As ranked." not in json.dumps(world.box.hook("SubagentStart"))


def test_auto_only_suggests_with_an_unknown_audit_or_from_the_environment(world):
    world.publish(audit=None)
    world.publish(f"{REPO}@zx-nine")
    world.box.config(mode="auto")
    world.warm()
    told = world.box.prompt(KILN_PROMPT)
    assert "audit unknown" in told and "Fire slowly." not in told and world.pins() == {}
    world.publish(f"{REPO}@pottery-glaze")
    world.box.config(mode="suggest", cacheTtlHours=0)
    world.warm()
    assert "Fire slowly." not in world.box.prompt(KILN_PROMPT, session="env", env={"SINGULAR_MODE": "auto"})


def test_pinned_skills_load_once_a_session_and_share_the_room(world):
    world.publish(body="Long line.\n" * 3000)
    world.publish(f"{REPO}@short", body="Short and whole.")
    world.publish("stranger/skills@x", body="STRANGER")
    world.box.config(pinnedSkills=[KILN, "stranger/skills@x", f"{REPO}@short"])
    reply = world.box.hook("UserPromptSubmit", prompt="hi")
    told = context_of(reply)
    assert "Short and whole." in told and "read the rest" in told and 9500 < utf16_length(told) <= 10_000
    assert "STRANGER" not in told and "not allowlisted" in reply["systemMessage"]
    assert world.box.hook("UserPromptSubmit", prompt="hi") == {}
    world.box.config(mode="local")
    assert "Short and whole." in world.box.prompt("hi", session="s2")


def test_a_pinned_skill_that_times_out_delays_one_prompt_and_keeps_the_local_hint(world):
    world.publish()
    github = world.serve_github()
    github.hangs = True
    world.box.add_skill("ceramics", KILN_DESCRIPTION)
    world.box.config(pinnedSkills=[KILN], totalBudgetMs=1500)
    for session in "ab":
        reply = world.box.hook("UserPromptSubmit", prompt=KILN_PROMPT, session=session)
        assert "ceramics" in context_of(reply) and "timed out" in reply["systemMessage"]
    assert len(github.requests) == 1


@pytest.mark.parametrize("setting", ["mutedSkills", "blacklist"])
def test_a_muted_or_blacklisted_skill_never_comes_unasked_by_any_of_its_names(world, setting):
    box = world.box
    world.repository().commit(skill("Kiln Firing", KILN_DESCRIPTION, "Fire slowly.", folder="skills/oven"))
    world.registry.list(KILN)
    world.publish("microsoft/forks@kiln-firing", installs=1001)
    world.warm()
    box.config(mode="auto")
    entries = ["kiln-firing", "Kiln Firing", "oven", "KILN-*", KILN, REPO, "anthropics/*", "**/oven/**"]
    for entry in entries:
        box.config(**{setting: [entry]})
        assert box.prompt(KILN_PROMPT, session=entry) == "", entry
    box.config(mode="suggest", **{setting: ["kiln", "microsoft/*"]})
    assert KILN in box.prompt(KILN_PROMPT, session="other entries") and world.pins() == {}
    box.config(**{setting: ["oven"]})
    found = box.json("find", "kiln", "--all")
    assert [one["ref"] for one in found["results"]] == ([KILN] if setting == "mutedSkills" else [])
    assert any(one["gate"] == "blacklist" for one in found["rejected"]) == (setting == "blacklist")
    assert "Fire slowly." in world.loaded(KILN)


def test_auto_obeys_a_muted_name_that_only_the_fetch_reveals(world):
    world.repository().commit(skill("kiln-firing", KILN_DESCRIPTION, folder="skills/oven"))
    world.registry.list(KILN)
    world.box.config(mode="auto", prefetch=False, mutedSkills=["oven"])
    world.warm()
    assert world.box.prompt(KILN_PROMPT) == "" and world.pins() == {}
    world.box.config(mutedSkills=[])
    assert "Loaded" in world.box.prompt(KILN_PROMPT)
