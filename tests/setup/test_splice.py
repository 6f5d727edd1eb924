"""Splicing, checked against parsers that we did not write."""

import json
import sys

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from singular.setup.splice import SpliceError, value_at, with_value, without_value
from singular.setup.splice.json_text import JSON, JSON_WITH_COMMENTS
from singular.setup.splice.toml_text import TOML, Bare
from singular.setup.splice.yaml_text import YAML

tomllib = pytest.importorskip("tomllib" if sys.version_info >= (3, 11) else "tomli")

PATH = ("servers", "singular")
ENTRY = {"command": "C:\\Jo \"Ann\"\\pÿ 'x' #1: *a", "args": ["-I", "serve"], "enabled": True, "timeout": 120}
PEERS = {JSON: json.loads, TOML: tomllib.loads, YAML: lambda text: yaml.safe_load(text) or {}}

TRICKY = [
    "[servers.singular]",
    "servers:\n  singular: x\n",
    '"""',
    "'''",
    "# no",
    "// no",
    "{[,",
    "}]",
    "\\",
    "é😀",
    " ",
]
words = st.text("abc -_.", min_size=1, max_size=5) | st.sampled_from(["servers2", "Singular"])
strings = st.lists(st.sampled_from(TRICKY) | words | st.just("\n"), max_size=4).map("".join)
values = st.recursive(
    strings | st.booleans() | st.integers(-99, 99),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words | st.sampled_from(PATH), inner, max_size=3),
    max_leaves=6,
)
tables = st.dictionaries(words, values, max_size=3)
documents = st.builds(
    lambda *parts: {key: value for part in parts for key, value in part.items()},
    tables,
    st.fixed_dictionaries({}, optional={"servers": tables}),
    tables,
)
entries = st.fixed_dictionaries({"command": st.text(), "args": st.lists(st.text(max_size=5), max_size=2)})


@st.composite
def as_saved(draw, texts):
    text = draw(texts)
    text = draw(st.sampled_from([text, text.rstrip("\n"), text + "\n\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


def toml_value(value, long):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(key)} = {toml_value(item, long)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + "".join(toml_value(item, long) + (", # [x]\n" if long else ",") for item in value) + "]"
    if long and isinstance(value, str):
        return '"""\n' + value.replace("\\", "\\\\").replace('"', '\\"') + '"""'
    return json.dumps(value, ensure_ascii=False)


@st.composite
def toml_texts(draw):
    top, sections = ["# on-call only\n"], []
    for key, value in draw(documents).items():
        style = draw(st.sampled_from(["inline", "dotted", "header"])) if isinstance(value, dict) else "inline"
        name, long = json.dumps(key), draw(st.booleans())
        if style == "inline":
            top.append(f"{name}\t= {toml_value(value, long)}  # why\n")
            continue
        pairs = [f"{json.dumps(inner)} = {toml_value(item, long)}\n" for inner, item in value.items()]
        if style == "dotted":
            top += [f"{name} . {pair}" for pair in pairs]
        else:
            sections += [f"\n[ {name} ] # a table\n", *pairs]
    return "".join(top + sections)


class Blocks(yaml.SafeDumper):
    def represent_str(self, text):
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


Blocks.add_representer(str, Blocks.represent_str)
json_texts = st.builds(json.dumps, documents, indent=st.sampled_from([None, 0, 2, 4, "\t"]), ensure_ascii=st.booleans())
yaml_texts = st.builds(
    yaml.dump,
    documents,
    Dumper=st.sampled_from([yaml.SafeDumper, Blocks]),
    default_flow_style=st.sampled_from([False, False, None, True]),
    indent=st.sampled_from([2, 4]),
    width=st.sampled_from([20, 80]),
    explicit_start=st.booleans(),
    explicit_end=st.booleans(),
    sort_keys=st.just(False),
    allow_unicode=st.booleans(),
)


def check_round_trip(syntax, text, entry=ENTRY, peer=None):
    def read(source):
        return (peer or PEERS[syntax])(source.lstrip("\ufeff")) if source.strip() else {}

    edited, made = with_value(syntax, text, PATH, entry)
    before = read(text)
    assert read(edited) == {**before, "servers": {**(before.get("servers") or {}), "singular": entry}}
    if "\r\n" in text and "\n" not in text.replace("\r\n", ""):
        assert "\n" not in edited.replace("\r\n", "")
    assert without_value(syntax, edited, PATH, made) == text


@given(as_saved(json_texts), entries)
def test_json_round_trip(text, entry):
    check_round_trip(JSON, text, entry)


@given(as_saved(toml_texts()), entries)
def test_toml_round_trip(text, entry):
    check_round_trip(TOML, text, entry)


@given(as_saved(yaml_texts), entries)
def test_yaml_round_trip(text, entry):
    check_round_trip(YAML, text, entry)


@given(st.lists(entries | tables, max_size=3), tables, entries, st.data())
def test_an_item_is_added_to_a_yaml_list_and_any_item_is_removed(items, others, entry, data):
    document = {"hooks": {"prompt": items, "after": [1]}, **others}
    style = {"default_flow_style": data.draw(st.sampled_from([False, None, True])), "width": 30, "sort_keys": False}
    text, path = data.draw(as_saved(st.just(yaml.safe_dump(document, **style)))), ("hooks", "prompt", len(items))
    edited, made = with_value(YAML, text, path, entry)
    assert yaml.safe_load(edited)["hooks"] == {"prompt": [*items, entry], "after": [1]}
    assert without_value(YAML, edited, path, made) == text
    if items:
        at = data.draw(st.integers(0, len(items) - 1))
        left = yaml.safe_load(without_value(YAML, edited, ("hooks", "prompt", at)))
        assert left == {**document, "hooks": {"prompt": [*items[:at], *items[at + 1 :], entry], "after": [1]}}


MERGES = "base: &b\n  timeout: 5\nservers:\n" + "".join(f"  s{number}:\n    <<: *b\n" for number in range(20))
BY_HAND = {
    JSON: ["", "\n", "{}", "{ }\n", "{\n}\n", '{"servers":{}}', '{\n\t"servers": {\n\t}\n}', '{"a":1,"a":2}'],
    TOML: [
        "",
        "\n",
        "# only a comment",
        "[servers]\n",
        "servers = {}",
        "servers = { a = { b = 1 } } # kept\n",
        "[servers.other]\n# on-call only\ncolour = 3\n\n[[list]]\nwhen = 1979-05-27 07:32:00Z\nx = [\n[1],\n]\n",
        "note = '''\n[servers.singular]\n'''",
    ],
    YAML: [
        "",
        "# only a comment",
        "---",
        "%YAML 1.1\n---\na: 1\n...\n",
        "servers:",
        "servers:   # none yet\nb: 1\n",
        "servers: {}\n",
        "servers: null\nb: 1\n",
        "servers: ~ # none",
        "servers: &unused\n  a: 1\n",
        "'servers':\n# flush left\n    a:\n        args:\n        - x\n",
        "  indented: 1\n  servers:\n     a: 1\n",
        "a: |+\n  servers:\n\n",
        "a: |\n  no final newline",
        'a: "over\nservers: two lines"\nservers:\n  b: "tab\there"\n',
        "list:\n- servers: 1\n",
        MERGES,
        "note: |\n" + "  servers: singular:\n" * 200 + "servers:\n  a: 1\n",
    ],
}


@pytest.mark.parametrize(("syntax", "text"), [(syntax, text) for syntax in BY_HAND for text in BY_HAND[syntax]])
def test_files_written_by_hand(syntax, text):
    check_round_trip(syntax, text)


def test_comments_in_json_stay_with_their_lines():
    text = '// top\n{\n  "url": "http://x/*", /* a, */\n  "servers": {\n    "a": {} // mine\n  }\n}\n'
    edited, made = with_value(JSON_WITH_COMMENTS, text, PATH, ENTRY)
    assert '"a": {}, // mine\n    "singular": {' in edited
    assert without_value(JSON_WITH_COMMENTS, edited, PATH, made) == text


@pytest.mark.parametrize(
    ("syntax", "text", "cause"),
    [
        (JSON, '{"a": 1,}', "trailing comma"),
        (JSON, '{\n// note\n"a": 1}', "a comment at line 2"),
        (JSON, "[]", "object"),
        (JSON, '{"servers": []}', "not a table"),
        (JSON, '{"servers": {}, "servers": {}}', "2 times"),
        (JSON, "[" * 200_000, "deep"),
        (JSON_WITH_COMMENTS, "{} /* open", "not valid JSON"),
        (TOML, "a = 1\n[servers\n", "line 2"),
        (TOML, "a = 1\na = 2", "twice"),
        (TOML, "[[servers]]\n", "not a table"),
        (TOML, 'a = """' + 'x"' * 100_000, "not valid TOML"),
        (TOML, "a = " + "[" * 100_000, "limit"),
        (YAML, "a: [1\n", "never closed"),
        (YAML, "a:\n\tb: 1\n", "tab"),
        (YAML, "a: 1\n---\nb: 2\n", "several"),
        (YAML, "servers: {}\nservers: {}\n", "twice"),
        (YAML, "servers:\n  - a\n", "not a table"),
        (YAML, "servers: &s\n  a: 1\ncopy: *s\n", "alias"),
        (YAML, "a: &s\n  b: 1\nservers: *s\n", "not a table"),
        (YAML, "a: &s\n  servers: {}\n<<: *s\n", "merge key"),
        (YAML, "servers:\n\r x: 1\n", "line end"),
        (YAML, "{a: }", "no value"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_broken_or_ambiguous_text_is_refused_with_its_cause(syntax, text, cause):
    with pytest.raises(SpliceError, match=cause):
        with_value(syntax, text, PATH, ENTRY)


@pytest.mark.parametrize(
    ("syntax", "text", "left"),
    [
        (JSON, '{"servers": {"singular": {"a": 1}, "b": 2}}', '{"servers": { "b": 2}}'),
        (TOML, "[servers.singular]\na = 1\n# b's\n[b]\n[servers.singular.env]\nX = '1'\n", "# b's\n[b]\n"),
        (TOML, "[servers]\nsingular.a = 1\nb = 2\nsingular.c = 3\n", "[servers]\nb = 2\n"),
        (TOML, "[servers]\nsingular = { a = 1 }\nb = 2\n", "[servers]\nb = 2\n"),
        (YAML, "servers:\n  singular:\n    args:\n    - x\n  # b's\n  b: 2\n", "servers:\n  # b's\n  b: 2\n"),
    ],
)
def test_an_entry_that_the_host_rewrote_is_removed(syntax, text, left):
    assert without_value(syntax, text, PATH, 1) == left


@st.composite
def damaged(draw, texts):
    text = draw(texts)
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(text)))
        text = text[:at] + draw(st.text("\"'[]{}#=:,.\n\t -&*|\\a1", max_size=2)) + text[at + draw(st.integers(0, 2)) :]
    return text


@pytest.mark.parametrize(("syntax", "texts"), [(JSON, json_texts), (TOML, toml_texts()), (YAML, yaml_texts)])
@given(data=st.data())
def test_damaged_text_is_refused_or_restored(syntax, texts, data):
    text = data.draw(damaged(texts))
    try:
        edited, made = with_value(syntax, text, PATH, ENTRY)
    except SpliceError:
        return
    assert value_at(syntax, edited, PATH)["command"] == ENTRY["command"]
    assert without_value(syntax, edited, PATH, made) == text


def evaluated(value):
    if isinstance(value, Bare):
        return tomllib.loads(f"value = {value.text}")["value"]
    if isinstance(value, dict):
        return {key: evaluated(item) for key, item in value.items()}
    return [evaluated(item) for item in value] if isinstance(value, list) else value


@given(toml_texts() | damaged(toml_texts()))
def test_the_toml_reader_agrees_with_tomllib(text):
    try:
        expected = tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        if "{" not in text:  # Inline tables are read as TOML 1.1 has them.
            with pytest.raises(SpliceError):
                TOML.parse(text)
    else:
        assert evaluated(TOML.parse(text)) == expected
