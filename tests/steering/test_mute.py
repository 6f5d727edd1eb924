import json
import shutil

import pytest

from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES, listed, routed, slash_answer
from support.sandbox import write
from support.world import KILN_PROMPT as THIRD_PARTY_PROMPT


@pytest.fixture(autouse=True)
def skills(box):
    box.add_skill(*TIDES)
    box.add_skill(*KILN)


def hinted(box, **options):
    return [name for prompt in (TIDE_PROMPT, KILN_PROMPT) for name in routed(box, prompt, **options)["shown"]]


def test_a_muted_skill_is_not_hinted_and_stays_usable(box):
    box.config(colour=3)
    box.run("mute", "tide-table", "Kiln-Firing")
    assert hinted(box) == [] and set(listed(box)) == {"tide-table", "kiln-firing"}
    assert "Already muted" in box.run("mute", "tide-table").stdout
    box.run("unmute", "kiln-firing")
    assert hinted(box) == ["kiln-firing"]
    assert box.config() == {"colour": 3, "version": "1.0", "mutedSkills": ["tide-table"]}


def test_a_bare_mute_in_the_chat_takes_this_conversations_last_hint(box):
    assert "no hint yet" in slash_answer(box, "mute")
    box.prompt(KILN_PROMPT)
    box.prompt(TIDE_PROMPT)
    box.prompt(KILN_PROMPT, session="other")
    assert "Muted tide-table" in slash_answer(box, "mute")
    assert hinted(box) == ["kiln-firing"]
    assert "Unmuted tide-table" in slash_answer(box, "unmute tide-table")
    assert "give the name" in box.run("mute", code=2).stderr


def test_a_projects_mute_holds_there_alone(box):
    slash_answer(box, "mute tide-* --scope project")
    assert json.loads((box.project / "singular.rules.json").read_text()) == {"version": 1, "muted": ["tide-table"]}
    assert hinted(box) == ["kiln-firing"] and len(hinted(box, cwd=box.home)) == 2
    assert "--scope project" in box.run("unmute", "tide-table", code=1).stderr
    box.run("unmute", "tide-table", "--scope", "project")
    assert len(hinted(box)) == 2


def test_a_glob_is_kept_for_the_user_and_named_when_it_still_mutes(box):
    box.run("mute", "tide-*")
    assert hinted(box) == ["kiln-firing"]
    assert 'your entry "tide-*"' in box.run("unmute", "tide-table", code=1).stderr
    box.run("unmute", "tide-*")
    assert len(hinted(box)) == 2


def test_a_typo_is_pointed_out(box):
    assert "`tide-table`" in box.run("mute", "tide-tabel").stderr


def test_one_unknown_name_unmutes_nothing(box):
    box.run("mute", "tide-table")
    box.run("unmute", "tide-table", "kiln-firing", code=1)
    assert box.config()["mutedSkills"] == ["tide-table"]


def test_the_home_folder_is_no_project(box):
    assert "not a project" in box.run("mute", "tide-table", "--scope", "project", cwd=box.home, code=1).stderr


def test_a_projects_file_that_links_elsewhere_is_not_written(box):
    target = write(box.home / "precious.json", "{}")
    (box.project / "singular.rules.json").symlink_to(target)
    box.run("mute", "tide-table", "--scope", "project", code=1)
    assert target.read_text() == "{}"


def test_names_may_have_commas_between_them(box):
    slash_answer(box, "mute tide-table, kiln-firing")
    assert hinted(box) == []
    slash_answer(box, "unmute tide-table,kiln-firing")
    assert len(hinted(box)) == 2


def test_a_plugins_name_is_no_skills(box):
    write(box.skills / "acme" / ".claude-plugin" / "plugin.json", {"name": "acme"})
    box.add_skill("glaze", "Mixes glazes.", root=box.skills / "acme" / "skills")
    assert "'acme:*'" in box.run("mute", "acme", code=1).stderr


@pytest.mark.parametrize("entry", ["Anthropics/Skills@Kiln-Firing", "anthropics/skills"])
def test_a_project_mutes_a_third_party_skill(world, entry):
    box = world.box
    shutil.rmtree(box.skills)
    world.publish()
    box.run("sources", "add", "anthropics/skills")
    assert routed(box, THIRD_PARTY_PROMPT)["suggested"]
    box.run("mute", entry, "--scope", "project")
    assert not routed(box, THIRD_PARTY_PROMPT)["suggested"]


def test_a_deeply_nested_key_in_the_file_is_kept(box):
    path = write(box.project / "singular.rules.json", '{"version": 1, "x": ' + "[" * 100 + "]" * 100 + "}")
    box.run("mute", "tide-table", "--scope", "project")
    assert set(json.loads(path.read_text())) == {"version", "x", "muted"}
