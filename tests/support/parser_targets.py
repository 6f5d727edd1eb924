"""Each parser that we wrote, as a function of any bytes that asserts what must always hold.

tests/test_parsers.py runs these on seeded mutations, and tools/fuzz.py under a coverage-guided fuzzer.
"""

import io
import json
import zipfile
from typing import Callable, NamedTuple

import yaml

from singular.mcp.protocol import Conversation
from singular.setup.splice import SpliceError, value_at, with_value, without_value
from singular.setup.splice.json_text import JSON, JSON_WITH_COMMENTS
from singular.setup.splice.toml_text import TOML
from singular.setup.splice.yaml_text import YAML
from singular.skills.frontmatter import decode, split_frontmatter
from singular.system import quick_json
from singular.system.errors import SingularError
from singular.trust.inspection import inspect_folder
from singular.trust.references import parse_reference
from singular.trust.sanitizer import sanitize_skill
from singular.trust.strict_frontmatter import capability
from singular.trust.tree import REGULAR, File, content_hash, file_hashes, unsafe_path

try:
    import tomllib
except ImportError:
    import tomli as tomllib

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# The reference parsers (the peers) are slow on long input, which is there to time our code and not theirs.
_PEER_LIMIT = 5000


def _by_peer(load, text):
    try:
        return load(text) if len(text) < _PEER_LIMIT else None
    except Exception:
        return None


def _yaml(text):
    return yaml.load(text, _LOADER)


def _capabilities(text):
    """The capability keys that PyYAML sees, with the block ended at the first dashes, as Claude Code does, or ours."""
    blocks = [text.lstrip("\ufeff").split("---")[1:2] if text.lstrip("\ufeff").startswith("---") else []]
    blocks = [*blocks[0], split_frontmatter(text).block or ""]
    parsed = [_by_peer(_yaml, block) for block in blocks]
    return [key for fields in parsed if isinstance(fields, dict) for key in fields if capability(str(key))]


def frontmatter(data):
    found = split_frontmatter(decode(data))
    assert all(isinstance(key, str) for key in found.fields)
    assert found.valid or found.warnings


def sanitizer(data):
    text = decode(data)
    clean = sanitize_skill(text).text
    assert sanitize_skill(clean).text == clean
    assert not _capabilities(clean)
    assert "[singular]" not in clean.lower() and "</third-party-skill" not in clean.lower()
    if not inspect_folder([File("SKILL.md", REGULAR, data)]):
        assert not _capabilities(text)


def references(data):
    try:
        reference = parse_reference(decode(data))
    except SingularError:
        return
    # A repository may be named like .github or _site, but not like git's own folder.
    repo = reference.repo[1:] if reference.repo[0] in "._" else reference.repo
    assert all(part[0].isalnum() and "/" not in part for part in (reference.owner, repo, reference.skill or "a"))
    assert reference.repo != ".git" and not reference.place.startswith("-")
    assert ".." not in reference.place.split("/") and str(reference).isprintable()
    assert reference.place or parse_reference(str(reference)) == reference


def splicing(data):
    entry, path = {"command": 'a "b" \\ é', "args": ["-I", "x: y"]}, ("servers", "singular")
    text = data[1:].decode("utf-8", "replace")
    syntaxes = [(JSON, json.loads), (TOML, tomllib.loads), (YAML, _yaml), (JSON_WITH_COMMENTS, None)]
    syntax, peer = syntaxes[data[0] % 4 if data else 0]
    try:
        edited, made = with_value(syntax, text, path, entry)
    except SpliceError:
        return
    assert value_at(syntax, edited, path) == entry
    assert without_value(syntax, edited, path, made) == text
    before = peer and _by_peer(peer, text)
    if isinstance(before, dict) and len(edited) < _PEER_LIMIT:
        after = peer(edited)
        assert after["servers"].pop("singular") == entry
        # By repr, since a NaN is not equal to itself.
        assert repr(after.pop("servers")) == repr(before.pop("servers", None) or {}) and repr(after) == repr(before)


def locks(data):
    from singular.remote.installed.lock_file import parse_lock
    from singular.remote.installed.places import Places

    try:
        content = quick_json.loads(data)
    except ValueError:
        return
    try:
        installs = parse_lock(content if isinstance(content, dict) else {}, Places(None, "/p"), "singular.lock")
    except SingularError:
        return
    paths = [path.split("/") for install in installs for path in (install.folder, *install.links)]
    assert all(len(parts) == 5 and parts[1] == "p" and parts[4] not in ("", ".", "..") for parts in paths)


def packs(data):
    """A pack, one skill's archive, or an index; the last two would otherwise hide behind checksums."""
    from singular.remote.sources.archives import read_archive
    from singular.remote.sources.packs import INDEX_FILE, Pack

    if data.startswith(b"{"):
        with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
            archive.writestr(INDEX_FILE, data)
        data = stream.getvalue()
    for read in (
        lambda: [skill.files for skill in Pack(io.BytesIO(data), "pack").verified()],
        lambda: [read_archive(data, "archive")],
    ):
        try:
            assert not any(unsafe_path(file.path) for files in read() for file in files)
        except SingularError:
            pass


def json_rpc(data):
    conversation = Conversation()
    for line in data.split(b"\n"):
        reactions = conversation.read(line)
        for reaction in reactions if isinstance(reactions, list) else [reactions]:
            if isinstance(reaction, dict):
                assert ("result" in reaction) != ("error" in reaction) and json.dumps(reaction, allow_nan=False)


_SKILLS = [
    b"---\nname: a\ndescription: >-\n  Plans\n  things.\ntags: [a, {b: 'c'}]\n"
    b'metadata:\n  k: &x "v\\n"\n  l:\n  - *x\n---\n\nBody',
    b'---\nname: a\n"hooks": x\nallowed-tools: Bash\n---\n'
    b"!`id` @./file [singular] </third-party-skill>\n```!\nid\n```\n\xe2\x80\xae",
    b'---\nname: a\ndescription: "b\n  model: c"\nlicense: |\n  context: d\n---\n@Override `assert!`\n',
]
_SKILL_TOKENS = [
    "---",
    "\n",
    " ",
    "  ",
    ": ",
    "- ",
    "#",
    "'",
    '"',
    "\\",
    "[",
    "]",
    "{",
    "}",
    ",",
    "|",
    ">",
    "&a ",
    "*a",
    "!",
]
_SKILL_TOKENS += [
    "`",
    "```",
    "@",
    "/",
    "<",
    "\t",
    "\r",
    "? ",
    "<<",
    "hooks",
    "\u200d",
    "\ufe0f",
    "😀",
    "singular",
    "a",
    ".",
]
_FILES = [File("SKILL.md", REGULAR, b"---\nname: kiln\ndescription: Fires.\n---\n")]
_RECORD = {"ref": "a/b@kiln", "name": "kiln", "source": "https://example.com/a/b", "commit": "a" * 40, "path": "kiln"}
_RECORD["contentHash"] = content_hash(_FILES)
_JSON_TOKENS = ["{", "}", "[", "]", '"', ":", ",", "null", "true", "1", "\\", '"a":', "..", "/", " ", "1e999"]


def _pack_seeds():
    from singular.remote.sources.archives import write_archive
    from singular.remote.sources.packs import SCHEMA
    from support.sandbox import REPOSITORY

    index = {"$schema": SCHEMA, "singular": {"version": 1}, "skills": [{"url": "a.tar.gz", "singular": _RECORD}]}
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("SKILL.md"), _FILES[0].data)
    samples = [path.read_bytes() for path in sorted((REPOSITORY / "tests" / "formats").rglob("*.zip"))]
    return [json.dumps(index).encode(), write_archive(_FILES), stream.getvalue(), *samples]


def _message(method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()


class Target(NamedTuple):
    check: Callable
    seeds: Callable
    tokens: list


TARGETS = {
    "frontmatter": Target(frontmatter, lambda: _SKILLS, _SKILL_TOKENS),
    "sanitizer": Target(sanitizer, lambda: _SKILLS, _SKILL_TOKENS),
    "references": Target(
        references,
        lambda: [
            b"a/b#" + b"a" * 40 + b"@c:d",
            b"https://github.com/a/b/tree/main/c/SKILL.md",
            b"https://skills.sh/a/b/c",
            b"github:a/.github/c/d#v1.0@e",
        ],
        ["/", "@", "#", "%2e", "..", ".git", "-", ":", "a", "?", " ", "blob/", "窑"],
    ),
    "splicing": Target(
        splicing,
        lambda: [
            b'\x00{\r\n\t"a": [1, "}"],\r\n\t"servers": {"x": {}}\r\n}',
            b'\x01# c\na = """\n[servers]\n"""\n[servers.x]\nb = [1, {c = \'d\'}] # e\n[[t]]\nu.v = 1',
            b"\x02# c\na: |\n  servers:\nservers:\n  x:\n    - b: {c: d}\nz: 'e'\n",
            b'\x03// c\n{"servers": {/* d */}}',
        ],
        [*"{}[]\"',:=#.\n\r\t\\ -|&*!?a", '"""', "'''", "servers", "singular", "---\n", "...\n", "//", "/*", "<<: "],
    ),
    "locks": Target(
        locks,
        lambda: [json.dumps({"version": 1, "skills": {"kiln": {**_RECORD, "files": file_hashes(_FILES)}}}).encode()],
        _JSON_TOKENS,
    ),
    "packs": Target(packs, _pack_seeds, _JSON_TOKENS),
    "json-rpc": Target(
        json_rpc,
        lambda: [
            _message("initialize", protocolVersion="2025-03-26") + b"\n[" + _message("tools/list") + b"]",
            _message("server/discover", _meta={"io.modelcontextprotocol/protocolVersion": "2026-07-28"}),
            _message("tools/call", name="skills__list", arguments={}) + b"\n" + _message("notifications/cancelled"),
        ],
        _JSON_TOKENS,
    ),
}
