import json

import pytest

from support.sandbox import write

TIDES = "work out the tide table for the harbour"
ROWS = [
    {"id": "hit", "prompt": TIDES, "gold": ["tide-table"], "kind": "named"},
    {"id": "quiet", "prompt": "bump the timeout to 30s", "gold": []},
    {"id": "noisy", "prompt": TIDES, "gold": []},
    {"id": "wrong", "prompt": TIDES, "gold": ["kiln"], "kind": "named"},
    {"id": "absent", "prompt": "bake bread", "gold": ["bread"]},
]
LINES = "\n".join(map(json.dumps, ROWS))


@pytest.fixture
def library(box):
    box.add_skill("tide-table", "Computes tide tables for a harbour")
    box.add_skill("kiln", "Builds firing programs for a pottery kiln")
    return box


def test_rates_and_misses_are_reported_with_their_causes(library):
    report = library.json("eval", "-", stdin=LINES)
    counts = {rate: (result["count"], result["of"]) for rate, result in report["rates"].items()}
    assert counts == {
        "passed": (2, 5), "shown": (1, 3), "silent": (1, 2), "precision": (1, 2), "hit1": (1, 3), "hit3": (1, 3),
        "reached": (1, 3), "precise": (1, 3),
    }  # fmt: skip
    assert report["kinds"]["named"]["shown"]["percent"] == 50
    assert {miss["id"]: miss["why"].partition(" (")[0] for miss in report["misses"]} == {
        "noisy": "showed tide-table",
        "wrong": "not in the top 10; showed tide-table",
        "absent": "no usable skill has that name",
    }
    text = library.run("eval", "-", stdin=LINES).stdout
    assert "5 prompts, 3 misses" in text and "wanted silence: showed tide-table" in text


def test_conversations_are_replayed_and_scored_by_the_three_measures(library):
    kiln = "build a firing program for my pottery kiln"
    rows = [
        {"conversation": "a", "prompt": TIDES, "gold": [], "ok": ["Tide-Table"]},
        {"conversation": 0, "prompt": TIDES, "gold": []},
        {"conversation": "a", "prompt": "and for tomorrow?", "gold": ["tide-table"]},
        {"conversation": 0, "prompt": TIDES, "gold": ["tide-table"]},
        {"conversation": "a", "prompt": kiln, "gold": ["kiln"]},
    ]
    report = library.json("eval", "-", stdin=json.dumps(rows))
    counts = {rate: (report["rates"][rate]["count"], report["rates"][rate]["of"]) for rate in report["rates"]}
    assert (counts["reached"], counts["shown"], counts["precise"]) == ((2, 3), (1, 3), (2, 3))
    assert (report["conversations"], report["wrongPer20"], report["hintsPer20"]) == (2, 4, 12)
    assert [miss["id"] for miss in report["misses"]] == [2, 4] and "named earlier" in report["misses"][1]["why"]
    text = library.run("eval", "-", "--fail-under", "precise=70", stdin=json.dumps(rows), code=1).stdout
    assert "5 prompts in 2 conversations" in text and "Wrong hints per 20" in text and "precise is 66.7%" in text
    assert not (library.state / "cache" / "sessions").exists()


def test_ok_and_conversation_as_people_write_them(library):
    expected = library.json("eval", "-", stdin=LINES)
    unrelated = [{**row, "ok": True, "conversation": [{"role": "user"}]} for row in ROWS]
    assert library.json("eval", "-", stdin=json.dumps(unrelated)) == expected
    assert library.json("eval", "-", stdin=json.dumps({"prompt": TIDES, "ok": "tide-table"}))["misses"] == []
    assert (
        '"ok": tide-tabel' in library.run("eval", "-", stdin=json.dumps({"prompt": TIDES, "ok": ["tide-tabel"]})).stderr
    )
    used = [{"conversation": "a", "prompt": prompt, "gold": []} for prompt in ("/tide-table", TIDES)]
    assert library.json("eval", "-", stdin=json.dumps(used))["misses"] == []


@pytest.mark.parametrize(
    ("threshold", "code"), [("40", 0), ("41%", 1), ("silent=50", 0), ("Hit@1=34", 1), ("0.8", 2), ("speed=5", 2)]
)
def test_a_threshold_sets_the_exit_code(library, threshold, code):
    done = library.run("eval", "-", "--fail-under", threshold, stdin=LINES, code=code)
    assert ("Failed:" in done.stdout) == (code == 1)


def test_a_threshold_on_a_rate_that_no_prompt_measures_fails(library):
    done = library.run("eval", "-", "--fail-under", "silent=90", stdin=json.dumps(ROWS[0]), code=1)
    assert "no prompt counts" in done.stdout


def test_a_skill_creator_list_tests_one_skill(library):
    library.add_skill("ferry-times", "Looks up ferry departures", root=library.project / "drafts")
    queries = [
        {"query": "look up the ferry departures", "should_trigger": True},
        {"query": TIDES, "should_trigger": False},
    ]
    path = write(library.project / "evals.json", queries)
    assert library.json("eval", path, "--skill", "ferry-times", "--folder", "drafts")["misses"] == []
    assert "--skill" in library.run("eval", path, code=2).stderr
    assert "no usable skill is named ferry-times" in library.run("eval", path, "--skill", "ferry-times", code=1).stderr


def test_files_as_people_save_them_give_the_same_report(library):
    expected = library.json("eval", "-", stdin=LINES)
    loose = [{**row, "gold": row["gold"][0].upper() if row["gold"] else None} for row in ROWS[:4]] + ROWS[4:]
    for content in ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), json.dumps(ROWS, indent=1), json.dumps(loose)):
        assert library.json("eval", write(library.project / "my prompts.txt", content)) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no prompts"),
        (LINES + "\n{oops", "line 6, is not JSON"),
        ('[\n{"prompt": "a", "gold": []},\n]', "is not JSON"),
        ('[{"gold": []}]', 'entry 1, has no "prompt"'),
        ('{"prompt": "a"}', 'neither "gold"'),
        ('{"prompt": "a", "gold": [1]}', "not a list of skill names"),
        (LINES.encode("utf-16"), "not UTF-8"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_the_cause(library, content, cause):
    assert cause in library.run("eval", write(library.project / "bad.json", content), code=1).stderr
