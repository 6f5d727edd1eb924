import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from singular.routing.judge.choice import fitting_of, why_none_fits
from singular.routing.judge.reading import Reading
from singular.routing.judge.verdicts import JUDGED, judge
from singular.search.index.segment_writer import SegmentWriter, SkillText
from singular.search.rank.ranking import rank
from support.segments import name_of, segment_of

PROMPTS = Path(__file__).resolve().parents[2] / "tools" / "training" / "subjects"
TIDES = SkillText("tide-table", "Computes tide tables for a harbour")
ASK_TIDES = "work out tomorrow's tide table for the harbour"
CHATTER = ["looks good", "rename foo to bar in utils.c", "delete the blank line at the top", "no, the other one"]


def rows(name):
    return [json.loads(line) for line in (PROMPTS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()]


def fillers(count):
    return [SkillText(f"filler-{n}", f"Handles routine chore number {n} for the team") for n in range(count)]


def judged(prompt, library, sensitivity="normal"):
    reading = Reading(prompt, None, ())
    ranking = rank(prompt, [library], name_of, kinds=reading.kinds, limit=JUDGED)
    return judge(reading, ranking, sensitivity), ranking


def shown(prompt, library, **options):
    library = segment_of(library) if isinstance(library, list) else library
    return [verdict.item for verdict in fitting_of(judged(prompt, library, **options)[0])]


def summary(ranking):
    return [(match.item, round(match.score, 6), round(match.relevance, 6)) for match in ranking.matches]


TINY = [SkillText(row["id"], row["description"]) for row in rows("tiny-skills")]
LIBRARY = segment_of([*TINY, TIDES])
sizes = pytest.mark.parametrize("others", [0, 1, 9, 199])


@sizes
def test_a_fitting_prompt_names_its_skill_however_many_others_there_are(others):
    assert shown(ASK_TIDES, [*fillers(others), TIDES]) == ["tide-table"]
    last = SkillText("zz-last", "Calibrates telescope mirrors")
    assert shown("help me calibrate my telescope", [*fillers(others), last]) == ["zz-last"]


@sizes
@pytest.mark.parametrize("description", ["Deploys durable workflows on the hosting platform", "Workflow"])
def test_one_generic_word_is_not_enough(others, description):
    library = [*fillers(others), SkillText("workflow", description)]
    assert shown("tidy the workflow in my bird-count script", library) == []


@sizes
def test_a_word_does_not_match_inside_another(others):
    library = segment_of([*fillers(others), SkillText("key", "Rotates a key"), SkillText("log", "Reads a log")])
    verdicts, ranking = judged("restyle the keyboard dialog", library)
    assert (ranking.matches, why_none_fits(verdicts, ranking)) == ([], "no skill shares a word with the prompt")


@sizes
def test_a_skill_is_not_named_for_what_it_refuses(others):
    library = [*fillers(others), SkillText("slides", "Edits slides. Not for spreadsheets.", body="No spreadsheets.")]
    assert shown("fix my spreadsheet", library) == shown("edit my spreadsheet", library) == []
    assert shown("edit my slides", library) == ["slides"]


@pytest.mark.parametrize("copies", [2, 5, 200])
def test_one_of_several_copies_is_shown(copies):
    library = [SkillText(f"tide-table-{n}", TIDES.description) for n in range(copies)]
    assert len(shown(ASK_TIDES, library)) == 1


@pytest.mark.parametrize(
    ("skill", "prompt"),
    [
        (SkillText("weekly", "生成每周工作报告"), "帮我写这周的工作报告"),
        (SkillText("cv", "Rédige un résumé de carrière"), "redige mon resume"),
        (SkillText("terraform-modules", "Writes Terraform modules"), "write a terrafrom module"),
        (SkillText("kubernetes-manifests", "Writes Kubernetes manifests"), "k8s manifest for the worker"),
        (SkillText("zorblat", "Syncs records", when_to_use="When the warehouse is stale"), "stale zorblat warehouse"),
    ],
)
def test_other_ways_of_saying_it_are_found(skill, prompt):
    assert shown(prompt, [*TINY, skill])[:1] == [skill.name]


def test_the_shipped_tables_and_weights_suit_each_other():
    asking, quiet = [row for row in rows("tiny") if row["gold"]], rows("none")[::3]
    assert sum(row["gold"][0] in shown(row["prompt"], LIBRARY) for row in asking) >= 0.95 * len(asking)
    assert sum(not shown(row["prompt"], LIBRARY) for row in quiet) >= 0.95 * len(quiet)


def test_a_request_is_found_among_chatter_and_chatter_alone_is_not():
    assert shown("\n".join([*CHATTER[:2], ASK_TIDES, *CHATTER[2:]]), LIBRARY) == ["tide-table"]
    assert shown("\n".join(CHATTER), LIBRARY) == []


@pytest.mark.parametrize("line", ["12:00:01 INFO worker {} finished\n", "    total = add(total, {});\n", "lorem {} "])
def test_a_request_at_either_end_of_a_megabyte_is_found(line):
    pasted = "".join(map(line.format, range(100_000)))[:1_000_000]
    assert shown(f"{ASK_TIDES}\n{pasted}", LIBRARY) == shown(f"{pasted}\n{ASK_TIDES}", LIBRARY) == ["tide-table"]
    assert shown(pasted, LIBRARY) == []


def test_each_sensitivity_hints_more_often_than_the_last():
    prompts = [row["prompt"] for row in rows("tiny") + rows("typical")[::3]]
    quiet, normal, eager = (
        {prompt for prompt in prompts if shown(prompt, LIBRARY, sensitivity=level)}
        for level in ("quiet", "normal", "eager")
    )
    assert quiet < normal < eager


def test_the_stack_breaks_a_tie_and_never_makes_a_match():
    library = segment_of(SkillText(f"{name}-forms", "Builds signup forms") for name in ("angular", "svelte"))
    for name in ("angular", "svelte"):
        assert rank("build a signup form", [library], name_of, stack=[name]).matches[0].item == f"{name}-forms"
    assert rank("feed the cat", [library], name_of, stack=["svelte"]).matches == []


@settings(max_examples=30)
@given(st.lists(st.integers(0, 3), min_size=len(TINY), max_size=len(TINY)), st.sampled_from(rows("tiny")))
def test_the_split_into_segments_does_not_matter(places, row):
    parts = [segment_of(text for text, at in zip(TINY, places) if at == place) for place in range(4)]
    whole = rank(row["prompt"], [segment_of(TINY)], name_of)
    assert summary(rank(row["prompt"], parts, name_of)) == summary(whole)


def test_dead_and_refused_docs_are_as_if_absent():
    rivals = [SkillText(f"tide-{n}", "Works out tomorrow's tide table for the harbour") for n in range(60)]
    expected = summary(rank(ASK_TIDES, [segment_of([TIDES])], name_of))
    library = segment_of([TIDES, *rivals])
    assert summary(rank(ASK_TIDES, [library], lambda *doc: None if doc[1] else name_of(*doc))) == expected
    library.dead = set(range(1, 61))
    assert summary(rank(ASK_TIDES, [library], name_of)) == expected


def test_admit_is_asked_once_about_few_docs():
    asked = []
    rank("routine chore\nfor the team", [segment_of(fillers(200))], lambda _, doc: asked.append(doc) or True, limit=3)
    assert len(set(asked)) == len(asked) <= 6


def test_a_larger_limit_only_adds_matches():
    library = segment_of([*TINY, *fillers(300)])
    longest = summary(rank("plan the routine team chore", [library], name_of, limit=250))
    assert len({name for name, *_ in longest}) == 250
    assert [score for _, score, *_ in longest] == sorted((score for _, score, *_ in longest), reverse=True)
    for limit in (0, 1, 3, 10):
        assert summary(rank("plan the routine team chore", [library], name_of, limit=limit)) == longest[:limit]


@given(st.text(st.characters(exclude_categories=())) | st.lists(st.sampled_from(["tide", "```", "\n", " ", "7", ". "])))
def test_any_prompt_gets_a_hint_or_a_reason(prompt):
    verdicts, ranking = judged("".join(prompt), LIBRARY)
    assert fitting_of(verdicts) or why_none_fits(verdicts, ranking)
    assert all(0 <= verdict.confidence <= 1 for verdict in verdicts)


@given(st.lists(st.text(st.characters(exclude_categories=())), min_size=5, max_size=5))
def test_any_skill_can_be_indexed(fields):
    writer = SegmentWriter()
    writer.add(b"odd", fields[0], SkillText(*fields))
    assert [match.item for match in rank(" ".join(fields), [writer.segment()], name_of).matches] in ([], ["odd"])
