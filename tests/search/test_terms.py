import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.search.index.profile import SkillText, split_body, split_summary
from singular.search.text.stemmer import stem
from singular.search.text.terms import stems
from singular.search.text.word_table import WORDS, corrected, topic

PORTER = """caresses=caress ponies=poni cats=cat feed=feed agreed=agre plastered=plaster motoring=motor sing=sing
hopping=hop falling=fall filing=file happy=happi sky=sky relational=relat conditional=condit hopefulness=hope
adjustment=adjust adoption=adopt controlling=control generalizations=gener"""


@pytest.mark.parametrize("example", PORTER.split())
def test_stems_are_porters(example):
    word, expected = example.split("=")
    assert stem(word) == expected


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("Résumé CAFÉ", "resume cafe"),
        (unicodedata.normalize("NFD", "résumé"), "resume"),
        ("Ｄｏｃｋｅｒ", "docker"),
        ("“tide”—table\u00a0now…", "tide table"),
        ("k8s DB", "kubernetes database"),
        ("PRs", "pull requests"),
        ("main.tf", "main terraform"),
        ("C++ and C#", "cpp csharp"),
        ("max_retry-count", "max retry count"),
        ("parseHTTPHeader", "parsehttpheader parse http header"),
        ("Привет", "привет"),
    ],
)
def test_spellings_of_one_thing_give_the_same_terms(written, plain):
    assert stems(written) == stems(plain) != []


def test_unspaced_scripts_give_pairs_of_characters():
    assert stems("用pandas合并表格") == ["用", "panda", "合并", "并表", "表格"]


def test_stop_words_and_encoded_data_give_nothing():
    assert stems("it is what the " + "ab12" * 20) == []


@given(st.text(st.characters(exclude_categories=())))
def test_any_text_gives_terms_that_can_be_stored(text):
    assert all(term.split() == [term] and "\0" not in term and term.encode() for term in stems(text))


@pytest.mark.parametrize("typo", ["terrafrom", "terraorm", "terrafform", "terraforn"])
def test_a_typo_of_one_letter_is_corrected(typo):
    assert corrected(typo) == "terraform"


@pytest.mark.parametrize("word", ["zorblat", "dockr", "terrafrmo"])
def test_other_words_are_left_alone(word):
    assert corrected(word) == word


def test_the_word_table_knows_weights_and_topics():
    def similarity(*terms):
        first, second = (topic([(WORDS[stem(term)], 5.0)]) for term in terms)
        return sum(a * b for a, b in zip(first, second)) / 65536

    assert WORDS["us"].weight < WORDS["file"].weight < WORDS["terraform"].weight
    assert similarity("helm", "kubernetes") > 0.3 > similarity("helm", "invoice")
    assert similarity("zorblat", "zorblat") > 0.95 and abs(similarity("zorblat", "quuxify")) < 0.3


@pytest.mark.parametrize(
    "description",
    [
        "Edits slides. Not for spreadsheets.",
        "Edits slides, not for spreadsheets",
        "Edits slides.\nDo NOT use for\nspreadsheets.",
        "Edits (not for spreadsheets) slides",
        "For spreadsheets, see sheets. Edits slides.",
    ],
)
def test_refusals_are_set_apart(description):
    claimed, refused = split_summary(SkillText("deck", description))
    assert stems(claimed) == ["edit", "slide"] and "spreadsheet" in stems(refused)


def test_a_body_is_cut_into_occasions_prose_and_code():
    body = "Intro\n## When to use\nstorms\n## When not to use\ncalm\n```sh\n# When to use\nsail\n```\n"
    occasions, prose, code = split_body(body)
    assert "storms" in occasions and "calm" in prose and "sail" in code and "sail" not in occasions + prose
