"""What a skill's author declares: phrases and paths. It is evidence, not a rule."""

import pytest

from support.library import TIDES, edit, routed, slash_answer

SHIP = "Runs the checks, bumps the version and opens a pull request."
QUOTED = f'{SHIP} Use when the user says "ship it" or "land this".'


@pytest.fixture(autouse=True)
def other_skill(box):
    box.add_skill(*TIDES)


def shown(box, prompt):
    return routed(box, prompt)["shown"]


@pytest.mark.parametrize(
    "description, extra",
    [
        (QUOTED, ""),
        (f"{SHIP} Triggers on “Ship it!”, “land this”.", ""),
        (f"{SHIP} Use when someone asks to 'ship it'.", ""),
        (SHIP, 'when_to_use: When the user types "ship it"'),
        (SHIP, "triggers:\n  - ship it"),
        (SHIP, "triggers: land this, ship it"),
        (SHIP, "metadata:\n  triggers: land this, ship it"),
    ],
)
def test_ship_it_finds_the_skill_that_asks_for_those_words(box, description, extra):
    box.add_skill("finish", description, extra=extra)
    assert all(shown(box, prompt) == ["finish"] for prompt in ("ship it", "Ship it!", "looks good, ship it"))
    box.prompt("ship it")
    assert "a phrase that its author lists" in slash_answer(box, "why")


@pytest.mark.parametrize(
    "prompt",
    [
        "don't ship it yet",
        "ship items",
        "the customer wants us to ship it by freight, so add a carrier column to the invoice table and its export",
    ],
)
def test_a_phrase_is_not_a_rule(box, prompt):
    box.add_skill("finish", QUOTED)
    assert shown(box, prompt) == []


@pytest.mark.parametrize(
    "sentence",
    [
        'Do not use when the user says "ship it".',
        'When the user says "ship it", use the deploy skill instead.',
        'It prints "ship it" at the end.',
    ],
)
def test_other_quotations_declare_nothing(box, sentence):
    box.add_skill("finish", f"{SHIP} {sentence}")
    assert shown(box, "ship it") == []


def test_a_muted_skills_phrase_counts_for_nothing(box):
    box.add_skill("finish", QUOTED)
    box.run("mute", "finish")
    assert shown(box, "ship it") == []


@pytest.mark.parametrize("paths", ['["db/migrations/**"]', "db/migrations/**, db/seeds/*.{sql,csv}"])
def test_a_mentioned_path_is_evidence_and_an_edit_is_not(box, paths):
    box.add_skill("house-style", "Our conventions.", extra=f"paths: {paths}", root=box.home / "library")
    box.run("folders", "add", box.home / "library")
    assert shown(box, "tidy up db/migrations/004.sql") == ["house-style"]
    assert shown(box, "tidy up src/app.sql") == [] and edit(box, "db/migrations/004.sql") == {}


def test_a_pattern_for_every_file_is_no_evidence(box):
    box.add_skill("house-style", "Our conventions.", extra='paths: ["**/*"]', root=box.home / "library")
    box.run("folders", "add", box.home / "library")
    assert shown(box, "tidy up src/app.py") == []


@pytest.mark.parametrize("mode", ["suggest", "auto"])
def test_a_third_party_skills_declarations_count_for_nothing(world, mode):
    box, reference = world.box, "anthropics/skills@finish"
    world.publish(reference, f'{SHIP} Use when the user says "off we go then".', extra="triggers: [off we go then]")
    box.run("sources", "add", "anthropics/skills")
    box.config(mode=mode, minPromptChars=1, allowlist=["anthropics/*"])
    decided = routed(box, "off we go then")
    assert decided["context"] == "" and decided["suggested"] == []
    box.run("add", reference, "--yes")
    assert shown(box, "off we go then") == ["finish"]


def test_one_word_among_others_counts_only_if_it_is_rare(box):
    box.add_skill("finish", SHIP, extra="triggers: [go, zorblax]")
    assert shown(box, "go") == shown(box, "zorblax this please") == ["finish"]
    assert shown(box, "go through the list") == []


def test_a_packages_own_skill_declares_paths_from_that_package(box):
    folder = box.project / "packages" / "api" / ".claude" / "skills"
    box.add_skill("house-style", "Our conventions.", extra='paths: ["src/handlers/**"]', root=folder)
    assert shown(box, "tidy up packages/api/src/handlers/a.go") == ["house-style"]
    assert shown(box, "tidy up packages/web/src/handlers/a.go") == []
