import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.remote.catalogue.candidates import name_overlap
from singular.system.errors import SingularError
from singular.trust.gates import Gates
from singular.trust.names import folder_name, slug
from singular.trust.references import Reference, exact_reference, parse_reference

COMMIT = "ab" * 20
PIECES = ["a", "B/", "/", "@", "#", COMMIT, "-", ".", "..", ":", " ", "\n", "%2e", "%0a", ";", "é", "/tree/", "?"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f" O/R.git#{COMMIT.upper()}@ui:Cards\n", Reference("o", "r", "ui:Cards", COMMIT)),
        ("https://www.skills.sh/o/r/ui%3Acards?tab=x", Reference("o", "r", "ui:cards")),
        ("github.com/o/r/", Reference("o", "r")),
        ("o/r#v1@s", Reference("o", "r", "s", place="v1", is_ref=True)),
        ("github:o/r#feature/x", Reference("o", "r", place="feature/x", is_ref=True)),
        ("github:O/R@s", Reference("o", "r", "s")),
        ("o/r/sub/path/", Reference("o", "r", place="HEAD/sub/path")),
        ("o/r/sub/path/SKILL.md#v1", Reference("o", "r", place="v1/sub/path")),
        ("o/r/sub@s", Reference("o", "r", "s", place="HEAD/sub")),
        ("o/r/tree/v1/sub", Reference("o", "r", place="v1/sub")),
        ("o/.github@s", Reference("o", ".github", "s")),
        ("https://github.com/o/.github.git", Reference("o", ".github")),
        ("o/r@窑炉", Reference("o", "r", "窑炉")),
        ("o/r@Cafe\u0301", Reference("o", "r", "café")),
        ("o/r@हिन्दी", Reference("o", "r", "हिन्दी")),
        ("https://github.com/o/r/tree/main/skills/%E7%AA%91%E7%82%89", Reference("o", "r", place="main/skills/窑炉")),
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
        *(
            "",
            "pdf",
            "o/r@-y",
            "o/..@s",
            "-o/r@s",
            "o/r#-v1@s",
            "o/r#@s",
            "o/r#a..b",
            "o/r#a/.",
            "o/.git",
            "o/.",
            "o/r/a/../b",
            "o/r//a",
            "o/r/-a",
            *("o/r@\u202e", "o/r@窑/../x", "ö/r@s", "o/窑炉@s", "github:github:o/r", "o/r/a\u202eb"),
            "o/r#abc1234@s",
            "o/r@s;id",
            "o/r@" + "s" * 101,
        ),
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
    assert all(re.fullmatch(r"([._]?[^\W_][\w.:-]*)?", part) for part in reference[:4])
    assert reference.repository.isascii() and not reference.skill.startswith(".")
    assert not {".", ".."} & set(reference.place.split("/")) and "\n" not in reference.place
    assert {"@", " "} & set(reference.place) or parse_reference(str(reference)) == reference


@pytest.mark.parametrize(
    "text", ["o/r.git.git@s", "o/r.GIT.git", "o/r.git.git/a#v1", "https://github.com/o/r.git%2egit/tree/main/s"]
)
def test_a_repository_has_no_second_name_that_the_gates_would_miss(text):
    with pytest.raises(SingularError, match="not a valid skill reference"):
        parse_reference(text)


@pytest.mark.parametrize("start", ["o/r@", "o/r/", "https://skills.sh/o/r/", "https://github.com/o/r/tree/main/"])
@pytest.mark.parametrize("name", ["窑" * 99 + ";", "é" * 101], ids=["bad end", "too long"])
def test_a_long_invalid_name_in_any_script_is_refused_without_backtracking(start, name):
    with pytest.raises(SingularError, match="not a valid skill reference"):
        parse_reference(start + name)
    assert exact_reference(start + name) is None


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
