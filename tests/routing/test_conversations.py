"""What the hook names for kinds of work, over the turns of a conversation and in different projects."""

import re

import pytest

from support.held_out import furnish

GO_PROJECT = {"go.mod": "module example\n", "main.go": ""}
FAILURE = "still broken after that change"
PLAN = "write an implementation plan for team accounts"
LANGUAGES = ("zh", "ja", "ko", "es", "pt", "fr", "de", "ru", "pl")
STILL_BROKEN = (
    "改完之后还是报错，帮我找一下原因",
    "直してもまだエラーが出ます。原因を調べて",
    "수정했는데도 여전히 에러가 나요. 원인 찾아줘",
    "sigue fallando después del cambio, ¿por qué?",
    "continua dando erro depois da correção, por quê?",
    "ça plante toujours après ta correction, trouve la cause",
    "es geht immer noch nicht, finde die Ursache",
    "всё ещё не работает, найди причину",
    "nadal nie działa, znajdź przyczynę",
)
COMMIT = (
    "提交这些改动",
    "変更をコミットして",
    "변경사항 커밋해줘",
    "haz commit de los cambios",
    "faça o commit das alterações",
    "fais un commit de ces modifications",
    "committe die Änderungen",
    "закоммить изменения",
    "zrób commit tych zmian",
)


def named(box, prompt, session=None):
    return re.findall(r'The skill "([^"]+)" may fit', box.prompt(prompt, session=session or prompt))


def turns(box, *prompts):
    return [named(box, prompt, session=repr(prompts)) for prompt in prompts]


def test_a_kind_of_work_finds_its_skill_without_a_shared_word(box):
    box.add_skill("lantern", "Systematic debugging: reproduces a defect and isolates its root cause.")
    details = box.json("route", "nope, it still crashes")
    assert details["shown"] == ["lantern"] and details["matches"][0]["terms"] == {}
    assert details["matches"][0]["work"] == "diagnose" and details["work"]["diagnose"] > 0.8


def test_each_language_reaches_the_kinds_of_work(box):
    furnish(box)
    for prompts, skill in ((STILL_BROKEN, "five-whys-deep"), (COMMIT, "tidy-commits")):
        found = {language: named(box, prompt) for language, prompt in zip(LANGUAGES, prompts)}
        assert found == {language: [skill] for language in LANGUAGES}


def test_a_report_a_mention_and_an_instruction_are_no_requests(box):
    furnish(box)
    prompts = ["the crash is gone, thanks", "the code review went well", "do not commit anything until I say so"]
    assert {prompt: named(box, prompt) for prompt in prompts} == {prompt: [] for prompt in prompts}


def test_a_second_report_of_a_failure_is_a_request_to_diagnose(box):
    report = "the export button does nothing"
    assert turns(furnish(box), report, report) == [[], ["five-whys-deep"]]


def test_an_assent_inherits_from_the_turn_before(box):
    furnish(box)
    for assent in ("yes, do it", "sí, hazlo"):
        assert turns(box, PLAN, assent) == [["blueprint-first"], ["walk-the-plan"]]
        assert named(box, assent) == []
    assert turns(box, PLAN, "no, don't do it")[1] == []


def test_a_conversation_keeps_no_word_of_its_prompts(box):
    turns(furnish(box), "the zanzibar importer still crashes, find out why", "yes, do it")
    (history,) = (box.state / "cache" / "sessions").iterdir()
    assert re.search(r"^prompt:\t\tdiagnose=\d+", history.read_text(), re.MULTILINE)
    stored = b"".join(path.read_bytes() for path in box.state.rglob("*") if path.is_file())
    assert b"zanzibar" not in stored


@pytest.mark.parametrize(
    ("project", "skill"),
    [
        ({"pyproject.toml": ""}, "five-whys-deep"),
        (GO_PROJECT, "gopher-autopsy"),
        ({}, "five-whys-deep"),
        ({"api/go.mod": "", "ml/requirements.txt": ""}, "five-whys-deep"),
    ],
    ids=["python", "go", "empty", "mixed"],
)
def test_the_project_chooses_between_a_general_skill_and_a_bound_one(box, project, skill):
    assert turns(furnish(box, project), FAILURE, FAILURE) == [[skill], []]
    assert turns(box, "still broken, find the root cause", FAILURE) == [[skill], []]


def test_no_bound_skill_is_named_for_work_that_a_general_one_is_doing(box):
    furnish(box, GO_PROJECT).hook("PostToolUse", tool_name="Skill", tool_input={"skill": "five-whys-deep"})
    assert named(box, FAILURE, "s1") == []


def test_a_bound_skill_needs_its_stack_in_the_project_or_plainly_asked_for(box):
    furnish(box)
    expected = {
        "tune the spring stiffness of the drawer animation": [],
        "replace the linear search with a binary search": [],
        "fix the typo in docs/terraform/modules/readme.md": [],
        "what does this print?\n```\nterraform module variables outputs providers\n```": [],
        "write reusable modules with typed variables, outputs and pinned providers": [],
        "write a terraform module for the bucket": ["terraform-bricks"],
        "[infra] write a reusable Terraform module (v2)": ["terraform-bricks"],
        "帮我用Terraform写一个可复用的module": ["terraform-bricks"],
        "create a Linear ticket for this bug": ["linear-desk"],
        "add a REST controller to the Spring Boot service": ["bootiful-services"],
        "get rid of the N+1 queries with select_related": ["queryset-diet"],
    }
    assert {prompt: named(box, prompt) for prompt in expected} == expected


def test_a_skills_whole_name_asks_for_it_and_a_package_shows_its_product(box):
    box.add_skill("request-tracing", "Traces requests across services with Zipkin. Use to set up Zipkin spans.")
    box.add_skill("gemini-batches", "Sends batches of messages with the Gemini API. Use for Gemini jobs.")
    furnish(box, {"requirements.txt": "google-genai\n"})
    prompts = ("add request tracing", "trace calls across services", "send the messages in batches")
    standings = [box.json("route", prompt)["matches"][0]["standing"] for prompt in prompts]
    assert standings == ["asked for", "absent", "in project"]


def test_an_unknown_project_vetoes_nothing_and_a_veto_leaves_the_ranking(box):
    prompt = "write reusable modules with typed variables, outputs and pinned providers"
    assert named(furnish(box, {"notes.txt": "", "setup.sh": ""}), prompt) == ["terraform-bricks"]
    details = furnish(box, GO_PROJECT).json("route", prompt)
    assert details["shown"] == [] and "is for Terraform, which the project does not use" in details["silence"]
    assert (details["ranked"][0], details["matches"][0]["standing"]) == ("terraform-bricks", "absent")


def test_a_runner_up_is_not_named_once_the_leader_has_been(box):
    prompt = "open a pull request for this branch and write its description"
    assert turns(furnish(box), prompt, prompt, prompt) == [["raise-a-pr"], [], []]


def test_an_unused_skill_is_named_once_more_on_much_stronger_evidence(box):
    furnish(box)
    weak, strong = "the export button does nothing", "still the same error, find the root cause of this bug"
    assert list(map(len, turns(box, weak, weak, strong, strong))) == [0, 1, 1, 0]
    assert [len(named(box, weak, "used")) for _ in range(2)] == [0, 1]
    box.hook("PostToolUse", session="used", tool_name="Skill", tool_input={"skill": "five-whys-deep"})
    assert named(box, strong, "used") == []


def test_why_and_lint_show_what_was_inferred(box):
    why = furnish(box, GO_PROJECT).run("route", "--why", FAILURE).stdout
    assert "Work: diagnose 0.9" in why and "diagnose; needs Go (in project)" in why
    linted = box.run("lint", box.skills / "gopher-autopsy", box.skills / "what-to-charge").stdout
    assert "gopher-autopsy: routed for diagnose; needs Go\nwhat-to-charge: routed for its subject\n" in linted
    assert "--json shows" in box.run("lint", box.skills).stdout
    inferred = {row["skill"]: row for row in box.json("lint", box.skills)["inferred"]}
    assert list(inferred["blueprint-first"]["serves"])[:1] == ["plan"]
    assert inferred["queryset-diet"]["boundTo"] == ["Django"]
