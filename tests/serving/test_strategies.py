import shutil

import pytest

from singular.serving.invoke.runner import ResultCache
from support.sandbox import REPOSITORY, write
from support.server import Server, add_script_skill, wait_until

RANDOM = "import os; print(os.urandom(8).hex())"


@pytest.fixture
def invoke(box):
    box.config(security={"allowScripts": True})
    server = Server(box)
    return lambda name, text=None: server.call("invoke", name=name, input=text)


def test_a_prompt_skill_is_its_text_and_the_input(box, invoke):
    box.add_skill("kiln", "Fires pots.", "Use $ARGUMENTS.")
    result = invoke("kiln", "my private words")
    assert result["output"] == "# Skill: kiln\nFires pots.\n\nUse $ARGUMENTS.\n\n\n## Input\nmy private words"
    assert list(result) == ["ok", "output", "durationMs"] and type(result["durationMs"]) is int
    assert '"event":"invoke","skill":"kiln"' in box.log() and "private" not in box.log()


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.PY", "import os; print(os.environ['SKILLFORGE_INPUT'])"),
        ("a.sh", 'cat; echo "$SKILLFORGE_INPUT"'),
        ("a.mjs", "console.log(process.env.SKILLFORGE_INPUT)"),
    ],
)
def test_a_script_gets_the_input_as_text(box, invoke, file, source):
    if file == "a.mjs" and not shutil.which("node", path=box.env["PATH"]):
        pytest.skip("node is not installed")
    add_script_skill(box, "echo", source, file=file)
    assert invoke("echo", "$(id) `id` 'é' \U0001f600")["output"] == "$(id) `id` 'é' \U0001f600\n"


def test_a_failing_script_gives_its_output_and_its_errors_or_code(box, invoke):
    add_script_skill(box, "loud", "echo out; echo bad >&2; exit 3", "strategy: hybrid", file="a.sh")
    add_script_skill(box, "mute", "exit 3", file="a.sh")
    assert [invoke("loud")[key] for key in ("ok", "output", "error")] == [False, "out\n", "bad\n"]
    assert invoke("mute")["error"] == "exit code 3"


def test_a_hybrid_skill_joins_body_output_and_input(box, invoke):
    add_script_skill(box, "both", "print(' 42 ')", "strategy: hybrid")
    assert invoke("both", " why ")["output"] == "Body.\n\n## Script output\n\n42\n\n## User input\n\nwhy"
    assert invoke("both")["output"] == "Body.\n\n## Script output\n\n42"


def test_composites_nest_and_stop_at_the_first_failure(box, invoke):
    add_script_skill(box, "leaf", 'echo "$SKILLFORGE_INPUT"', file="a.sh")
    add_script_skill(box, "broken", "echo part; exit 1", file="a.sh")
    box.add_skill("inner", "Pots.", extra="skills: [leaf]")
    box.add_skill("outer", "Pots.", "Intro", "skills: [inner, leaf]")
    box.add_skill("fails", "Pots.", extra="skills: [broken, leaf]")
    expected = "Intro\n\n---\n\n## Skill: inner\n\n## Skill: leaf\n\nhi\n\n---\n\n## Skill: leaf\n\nhi"
    assert invoke("outer", "hi")["output"] == expected
    assert [invoke("fails")[key] for key in ("output", "error")] == [
        "part\n",
        "nested skill broken failed: exit code 1",
    ]


def test_a_composites_whole_graph_is_checked_first(box, invoke):
    box.add_skill("a", "Pots.", extra="skills: [b]")
    box.add_skill("b", "Pots.", extra="skills: [a]")
    box.add_skill("c", "Pots.", extra="skills: [manual]")
    box.add_skill("manual", "Pots.", extra="disable-model-invocation: true")
    for level in range(40):
        box.add_skill(f"n{level}", "Pots.", extra=f"skills: [n{level + 1}, n{level + 1}]" if level < 39 else "")
    assert invoke("a")["error"] == "composite skill cycle detected: a → b → a"
    assert invoke("c")["error"] == "unknown skill referenced from composite: manual"
    assert "limit of 1,000 steps" in invoke("n0")["error"]


def test_the_cache_hits_until_input_script_or_permission_changes(box, invoke):
    script = add_script_skill(box, "cached", RANDOM, "cacheable: true")
    add_script_skill(box, "fresh", RANDOM)
    first = invoke("cached", "a")["output"]
    assert invoke("cached", "a")["output"] == first != invoke("cached", "b")["output"]
    assert invoke("fresh")["output"] != invoke("fresh")["output"]
    write(script, "print('edited')")
    assert invoke("cached", "a")["output"] == "edited\n"
    box.config(security={"allowScripts": False})
    assert not invoke("cached", "a")["ok"]


def test_cached_results_expire_and_the_least_recently_used_goes_first():
    cache = ResultCache()
    for key in "ab":
        cache.put(key, key, 2)
    assert cache.get("a", 60_000) == "a"
    cache.put("c", "c", 2)
    assert [cache.get(key, 60_000) for key in "abc"] == ["a", None, "c"]
    wait_until(lambda: cache.get("a", 30) is None)


def test_the_default_timeout_applies(box, invoke):
    box.config(invocation={"defaultTimeoutMs": 100})
    add_script_skill(box, "slow", "sleep 600", file="a.sh")
    assert invoke("slow")["error"] == "timeout"


def test_the_examples_in_the_docs_work(box):
    box.config(security={"allowScripts": True})
    server = Server(box, "--folder", REPOSITORY / "docs" / "examples" / "invocation")
    log = "12:00 ERROR disk 1 full\n12:01 INFO fine\n12:02 ERROR disk 2 full"
    output = server.call("invoke", name="log-report", input=log)["output"]
    assert "3 lines" in output and "2 x ERROR disk N full" in output
