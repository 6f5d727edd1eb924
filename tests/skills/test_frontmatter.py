import gzip
import json
import os
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from singular.skills.frontmatter import MAX_FRONTMATTER_CHARS, decode, split_frontmatter
from singular.skills.yaml_subset import YamlError, read_yaml
from support.sandbox import REPOSITORY

VALID = [
    "description: >-\n  Plans garden\n  watering.\n",
    "description: |\n  one\n    two\n\n  three\n\nname: x\n",
    "description: >+\n  one\n    indented\n  two\n\n  three\n\n\nname: x\n",
    "description: |2-\n    two more\n  base\n",
    "description: Plans garden\n  watering.\n\n  Twice.\n",
    "description:\n  On the next line\n  and the one after.\n",
    'description: "tab\\t \\u00e9 \\"q\\" \\\n  joined\n  folded\n\n  kept"\n',
    "description: 'it''s\n  here' # comment\n",
    "description: C# and F#, a#b # comment\n",
    "description: see https://example.com/a:b\n",
    "tags: [a, 'b, c', {k: v}, [1, 2.5, true, ~],\n  d]\n",
    "tags:\n- a\n- - b\n  - c\n- k: v\n  l: w\n-\n",
    "  name: indented\n  metadata:\n    a: {}\n",
    "\"quoted key\": 1\n'single': no\n",
    "base: &b {x: 1}\nother:\n  <<: *b\n  y: !!str 2\n",
    "name: first\nname: last\n",
    "# only a comment\nempty:\n",
]


@pytest.mark.parametrize("block", VALID)
@pytest.mark.parametrize("prefix, line_end", [("", "\n"), ("\ufeff", "\r\n")])
def test_valid_yaml_reads_as_pyyaml_reads_it(block, prefix, line_end):
    found = split_frontmatter(decode((prefix + f"---\n{block}---\n\nBody".replace("\n", line_end)).encode()))
    assert (found.fields, found.body, found.warnings) == (yaml.safe_load(block), "Body", [])


@pytest.mark.parametrize(
    "text, description, host_reads",
    [
        ("---\nname: a\ndescription: Use for: ferry times\n---\n", "Use for: ferry times", True),
        ("---\ndescription: Use for: ferry\n  times\n---\n", "Use for: ferry times", False),
        ("---\ndescription: `code` first\n---\n", "`code` first", True),
        ('---\ndescription: "Says "hello" twice"\n---\n', 'Says "hello" twice', False),
        ("---\ndescription: Fine.\nmetadata:\n  keywords: [@a, b]\n---\n", "Fine.", False),
        ("---\ndescription: Tabs\n\tcontinue\n---\n", "Tabs continue", False),
        ("---\rdescription: Old line ends\r---\r", "Old line ends", False),
        ("---\ndescription:No space\n---\n", "No space", False),
        ("\n---\ndescription: After a blank line\n---\n", "After a blank line", False),
        ("---\ndescription: Never closed\n\n# Body\n", "Never closed", False),
    ],
)
def test_usual_mistakes_are_read_with_a_warning(text, description, host_reads):
    found = split_frontmatter(text)
    assert (found.fields["description"], found.host_reads, found.valid) == (description, host_reads, False)
    assert len(found.warnings) == 1


def test_a_warning_names_the_line():
    assert "line 3" in split_frontmatter("---\nname: a\ndescription: b: c\n---\n").warnings[0]


@pytest.mark.parametrize("text", ["Just text", "---js\n{a: 1}\n---\n", "---\n\nA rule, then prose."])
def test_text_without_frontmatter_is_all_body(text):
    found = split_frontmatter(text)
    assert (found.block, found.fields, found.body) == (None, {}, text)


@pytest.mark.parametrize(
    "block, cause",
    [
        ("a: " + "[" * 5000, "deep"),
        ("a:\n" + "- " * 5000, "deep"),
        ("a: &a [x]\nb: [" + "*a, " * 100 + "]", "aliases"),
        ("a: " + "x" * MAX_FRONTMATTER_CHARS, "limit"),
    ],
    ids=range(4),
)
def test_input_past_a_limit_is_named(block, cause):
    assert cause in split_frontmatter(f"---\n{block}\n---\n").warnings[0]


words = st.text(st.sampled_from(list("ab :#-'\"\\\n\t,[]{}&*!|>%@`é😀?")), max_size=30)
values = st.recursive(
    words | st.booleans() | st.integers(-999, 999) | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["a", "b c", "d-e"]), inner),
    max_leaves=6,
)


@given(values, st.sampled_from([None, "'", '"', "|", ">"]), st.sampled_from([None, True, False]), st.integers(10, 80))
def test_what_pyyaml_writes_is_read_back(value, style, flow, width):
    def styled(dumper, text):
        return dumper.represent_scalar(
            "tag:yaml.org,2002:str", text, None if text in ("a", "b c", "d-e", "key") else style
        )

    dumper = type("Dumper", (yaml.SafeDumper,), {"ignore_aliases": lambda *_: True})
    dumper.add_representer(str, styled)
    text = yaml.dump({"key": value}, Dumper=dumper, default_flow_style=flow, width=width, allow_unicode=True)
    assert read_yaml(text.removesuffix("...\n"))[0] == {"key": value}


@given(words)
def test_any_text_is_read_like_pyyaml_or_refused(text):
    block = f"name: x\ndescription: {text}\n"
    try:
        ours, theirs = read_yaml(block)[0], yaml.safe_load(block)
    except (YamlError, yaml.YAMLError):
        assert split_frontmatter(f"---\n{block}---\n").fields["name"] == "x"
    else:
        assert not isinstance(theirs["description"], str) or ours["description"] == theirs["description"]


@pytest.mark.slow
def test_real_skills_read_as_pyyaml_reads_them():
    corpus = Path(os.environ.get("SINGULAR_TEST_DATA") or REPOSITORY.parent / "shared" / "data") / "skills.jsonl.gz"
    if not corpus.exists():
        pytest.skip("no corpus of real skills; SINGULAR_TEST_DATA names its folder")
    with gzip.open(corpus) as lines:
        for found in (split_frontmatter(json.loads(line)["text"]) for line in lines):
            try:
                expected = yaml.load(found.block, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            except yaml.YAMLError:
                assert found.warnings and found.fields["description"]
            else:
                assert found.valid and all(found.fields[key] == expected[key] for key in ("name", "description"))
