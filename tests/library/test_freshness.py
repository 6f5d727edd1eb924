"""The index follows the files, and heals itself."""

import random
import shutil

import pytest

from singular.system.files import Lock
from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES, listed, routed
from support.sandbox import skill_text, write


def fill(box, count):
    for number in range(count):
        box.add_skill(f"filler-{number}", f"Handles chore number {number} of the household rota.")


def index_files(box):
    return {path.name: path.read_bytes() for path in (box.state / "cache" / "index").iterdir() if path.stat().st_size}


@pytest.mark.parametrize("others", [1, 150])
def test_an_added_skill_counts_at_the_next_prompt_and_a_deleted_one_never(box, others):
    fill(box, others)
    box.add_skill(*KILN)
    box.run("skills", "reindex")
    box.add_skill(*TIDES)
    shutil.rmtree(box.skills / KILN[0])
    assert "tide-table" in box.prompt(TIDE_PROMPT)
    assert box.prompt(KILN_PROMPT) == ""


def test_a_folder_that_gets_its_file_later_counts_at_once(box):
    (box.skills / TIDES[0]).mkdir(parents=True)
    box.run("skills", "reindex")
    box.add_skill(*TIDES)
    assert "tide-table" in box.prompt(TIDE_PROMPT)


def test_a_skill_that_lost_its_file_or_was_switched_off_is_not_named(box):
    tides, kiln = box.add_skill(*TIDES), box.add_skill(*KILN)
    box.run("skills", "reindex")
    tides.unlink()
    write(kiln, skill_text(*KILN, extra="disable-model-invocation: true"))
    assert box.prompt(TIDE_PROMPT) == box.prompt(KILN_PROMPT) == ""


def test_an_edit_counts_by_the_next_session(box):
    fill(box, 150)
    box.run("skills", "reindex")
    box.add_skill("filler-7", TIDES[1])
    box.hook("SessionStart", source="startup")
    box.settle()
    assert "filler-7" in box.prompt(TIDE_PROMPT)


def test_one_change_leaves_the_big_file_alone(box):
    fill(box, 150)
    box.run("skills", "reindex")
    name, content = max(index_files(box).items(), key=lambda file: len(file[1]))
    box.add_skill("filler-7", TIDES[1])
    assert routed(box, TIDE_PROMPT)["shown"] == ["filler-7"]
    assert index_files(box)[name] == content


def test_with_no_index_the_hook_answers_and_a_child_builds_it(box):
    fill(box, 300)
    box.add_skill(*TIDES)
    assert "tide-table" in box.prompt(TIDE_PROMPT)
    box.settle()
    assert len(index_files(box)) == 2


def test_updates_give_what_a_fresh_index_gives(box):
    chance = random.Random(1)
    fill(box, 130)
    for step in range(5):
        for number in chance.sample(range(200), 45):
            shutil.rmtree(box.skills / f"filler-{number}", ignore_errors=True)
            if chance.random() < 0.7:
                box.add_skill(f"filler-{number}", f"Written in step {step}.")
        assert listed(box) == listed(box, "--no-cache")


@pytest.mark.parametrize(
    "damage", [lambda data: data[: len(data) // 2], lambda data: data[:60] + bytes(len(data) - 60)]
)
def test_a_damaged_cache_heals(box, damage):
    fill(box, 120)
    box.add_skill(*TIDES)
    for number, ask in enumerate((box.prompt, lambda prompt, session: routed(box, prompt)["context"])):
        box.hook("SessionStart", source="startup")
        box.settle()
        for path in (box.state / "cache").rglob("*"):
            if path.is_file() and path.stat().st_size > 60:
                path.write_bytes(damage(path.read_bytes()))
        assert "tide-table" in ask(TIDE_PROMPT, session=f"after-{number}")
        box.settle()


@pytest.mark.parametrize("others", [1, 150])
def test_an_edit_counts_in_the_next_session_even_while_no_job_can_run(box, others):
    fill(box, others)
    box.run("skills", "reindex")
    box.add_skill("filler-0", TIDES[1])
    with Lock(str(box.state / "locks" / "job-index")):
        box.hook("SessionStart", source="startup")
        assert "filler-0" in box.prompt(TIDE_PROMPT)


def test_a_skill_replaced_under_its_old_name_is_judged_on_its_new_text(box):
    box.add_skill("helper", KILN[1])
    box.run("skills", "reindex")
    with Lock(str(box.state / "locks" / "job-index")):
        box.add_skill("helper", "Waters tomatoes.")
        assert box.prompt(KILN_PROMPT) == ""
        shutil.rmtree(box.skills / "helper")
        box.add_skill("helper", TIDES[1])
        assert "helper" in box.prompt(TIDE_PROMPT)


def test_a_new_link_to_an_indexed_skill_is_not_a_second_skill(box):
    folder = box.add_skill(*TIDES).parent
    box.run("skills", "reindex")
    (box.skills / "again").symlink_to(folder)
    hint = box.prompt(TIDE_PROMPT)
    assert "tide-table" in hint and '"again"' not in hint
