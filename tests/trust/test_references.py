import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.remote.catalogue.candidates import name_overlap
from singular.system.errors import SingularError
from singular.trust.gates import Gates
from singular.trust.references import Reference, folder_name, parse_reference, slug

COMMIT = "ab" * 20
PIECES = ["a", "B/", "/", "@", "#", COMMIT, "-", ".", "..", ":", " ", "\n", "%2e", "%0a", ";", "é", "/tree/", "?"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f" O/R.git#{COMMIT.upper()}@ui:Cards\n", Reference("o", "r", "ui:Cards", COMMIT)),
        ("https://www.skills.sh/o/r/ui%3Acards?tab=x", Reference("o", "r", "ui:cards")),
        ("github.com/o/r/", Reference("o", "r")),
        ("https://github.com/o/r@s", Reference("o", "r", "s")),
        ("https://github.com/o/r#v1", Reference("o", "r", place="v1", is_ref=True)),
        ("https://github.com/o/r#readme", Reference("o", "r")),
        ("https://github.com/o/r?tab=readme-ov-file#install", Reference("o", "r")),
        ("https://github.com/o/r/blob/v1/s/SKILL.md#usage", Reference("o", "r", place="v1/s")),
        ("https://github.com/o/r/tree/v1/s#usage", Reference("o", "r", place="v1/s")),
        ("git@github.com:o/r.git#feature/x@s", Reference("o", "r", "s", place="feature/x", is_ref=True)),
        (f"https://github.com/o/r/?tab=readme-ov-file#{COMMIT.upper()}", Reference("o", "r", commit=COMMIT)),
        (
            "https://github.com/o/r/blob/v1/.claude/skills/s/SKILL.md#L3",
            Reference("o", "r", place="v1/.claude/skills/s"),
        ),
    ],
)
def test_references_as_people_give_them(text, expected):
    assert parse_reference(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("", "pdf", "o/r@-y", "o/..@s", "-o/r@s", "o/r#main@s", "o/r#abc1234@s", "o/r@s;id", "o/r@" + "s" * 101),
        *(
            "https://github.com.example.test/o/r",
            "https://github.com/o/r/tree/main/../x",
            "https://u:s3cret@github.com/o/r",
        ),
    ],
)
def test_anything_else_is_refused(text):
    with pytest.raises(SingularError, match="not a valid skill reference") as refusal:
        parse_reference(text)
    assert "s3cret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("https://github.com/o/r?ref=v1", "?ref"),
        ("https://github.com/o/r?tab=x&token=s3cret", "?token"),
        ("https://github.com/o/r/tree/main/s#v1", "#v1"),
        ("https://github.com/o/r#-v1", "#-v1"),
        ("https://github.com/o/r#v1#v2", "#v1#v2"),
        ("https://skills.sh/o/r/s#v1", "#v1"),
        ("https://skills.sh/o/r?skill=s", "?skill"),
    ],
)
def test_a_part_that_would_be_dropped_is_refused_by_name(text, part):
    with pytest.raises(SingularError, match=re.escape(f'"{part}"')) as refusal:
        parse_reference(text)
    assert "s3cret" not in str(refusal.value)


@given(
    st.sampled_from(["", "o/r", "o/r@", "https://github.com/o/r/tree/", "github.com/o/r#"]),
    st.lists(st.sampled_from(PIECES), max_size=5),
)
def test_no_accepted_part_can_be_a_flag_or_climb(start, pieces):
    try:
        reference = parse_reference(start + "".join(pieces))
    except SingularError:
        return
    assert all(re.fullmatch(r"([A-Za-z0-9][\w.:-]*)?", part, re.A) for part in reference[:4])
    assert not {".", ".."} & set(reference.place.split("/")) and "\n" not in reference.place
    assert (reference.place and not reference.is_ref) or parse_reference(str(reference)) == reference


def test_slugs_and_folders_follow_the_skills_cli():
    assert (slug("Ui:Kit v1.2"), folder_name("Ui:Kit v1.2")) == ("uikit-v12", "ui-kit-v1.2")


def test_list_entries_match_exactly_in_any_case():
    blocked = [f"acme/kit#{COMMIT}@Ui:Cards", "https://github.com/Acme/Old.git?tab=readme-ov-file"]
    gates = Gates(
        {"allowlist": [" Acme", "solo/one"], "blockedRefs": blocked, "installFloor": 5, "requireAuditPass": True}
    )

    def gate(repository, name="s", source="", *stats):
        return (gates.check(repository, [name], source, *stats) or [None])[0]

    assert [gate("acme/kit"), gate("solo/one"), gate("other/kit", "s", "team", 0)] == [None] * 3
    assert gate("acme-corp/kit") == gate("solo/two") == "allowlist"
    assert gate("acme/kit", "ui-cards") == gate("acme/old", "s", "team") == "blocked"
    assert (gate("acme/kit", "s", "", 4), gate("acme/kit", "s", "", 5, "fail")) == ("floor", "audit")


def test_a_name_matches_by_whole_distinctive_words():
    assert name_overlap("merging these PDFs", "pdf") == name_overlap("build a landing page", "frontend-design") == 1
    assert not name_overlap("add an api route", "claude-api") and not name_overlap("a nextjs stripe app", "strip-next")
