"""The parts that take and return values: layouts, locks and packs, with properties."""

import io
import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.config.context import Context
from singular.remote.actions import housekeeping
from singular.remote.budget import NetworkBudget
from singular.remote.installed.installs import PROJECT, planned_install
from singular.remote.installed.lock_file import parse_lock
from singular.remote.installed.places import Places
from singular.remote.records import Fetched, SkillVersion
from singular.remote.sources import repository_layout
from singular.remote.sources.packs import Pack, PackWriter
from singular.system import trees
from singular.system.errors import SingularError
from singular.trust.tree import EXECUTABLE, REGULAR, File, content_hash
from support.sandbox import write
from support.world import KILN

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
    max_leaves=5,
)
PATHS = st.from_regex(r"(dir/){0,2}[a-zé]{1,90}\.x", fullmatch=True).filter(lambda path: len(path) > 5)
EXTRAS = st.dictionaries(PATHS, st.tuples(st.sampled_from([REGULAR, EXECUTABLE]), st.binary(max_size=40)), max_size=4)
PLACES, FOLDER = Places(None, "/p"), "/p/.claude/skills/one"


def fetched(name, extras=None):
    files = [File("SKILL.md", REGULAR, f"---\nname: {name}\ndescription: d\n---\n".encode())]
    files = sorted(files + [File(path, *rest) for path, rest in (extras or {}).items()])
    return Fetched(
        SkillVersion(f"o/r@{name}", name, content_hash(files), "https://github.com/o/r", "a" * 40, name), files
    )


@pytest.fixture(scope="module")
def pack_of(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")

    def make(skills):
        with NetworkBudget(
            Context(str(home), in_host=False, variables={"HOME": str(home), "TMPDIR": str(home)})
        ) as access:
            writer, stream = PackWriter(access), io.BytesIO()
            for one in skills:
                writer.add(one)
            writer.write(stream)
        return stream.getvalue()

    return make


@given(EXTRAS, EXTRAS)
def test_a_pack_gives_back_what_went_in_whatever_the_order(pack_of, first, second):
    skills = [fetched("one", first), fetched("two", second)]
    data = pack_of(skills)
    assert data == pack_of(skills[::-1]) and list(Pack(io.BytesIO(data), "p").verified()) == skills


def test_no_changed_byte_or_cut_of_a_pack_goes_unnoticed(pack_of):
    data = pack_of([fetched("one")])
    damaged = [data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :] for at in range(len(data))]
    for bad in [*damaged, *(data[:at] for at in range(len(data))), data + b"x", b"x" + data]:
        with pytest.raises(SingularError):
            list(Pack(io.BytesIO(bad), "p").verified())


@given(EXTRAS)
def test_a_lock_entry_reads_back_as_it_was_written(extras):
    install = planned_install(FOLDER, PROJECT, fetched("one", extras))
    entry = json.loads(json.dumps({**install.record.identity(), **install.contents()}))
    assert parse_lock({"skills": {"one": entry}}, PLACES, "lock") == [install]


@given(
    st.sampled_from(
        ["ref", "name", "source", "commit", "path", "branch", "files", "executable", "audit", "hosts", "tag"]
    ),
    JSON,
)
def test_any_value_in_a_lock_is_read_or_refused_and_stays_in_its_folder(key, value):
    install = planned_install(FOLDER, PROJECT, fetched("one"))
    entry = {**install.record.identity(), **install.contents(), key: value}
    for skills in ({"one": entry}, {str(value): entry}, value):
        try:
            assert {one.folder for one in parse_lock({"skills": skills}, PLACES, "lock")} <= {FOLDER}
        except SingularError as error:
            assert "lock" in error.message


def test_the_search_order_is_the_skills_clis():
    folders = ["top", "skills/b", "skills/b/inner", "skills/ops/db/c", "skills/1/2/3/deep", "skills/.curated/a"]
    folders += [".codex/skills/x", ".agents/skills/y", ".agents/skills/theirs", "plugins/p/skills/z", "docs/stray"]
    manifests = {
        repository_layout.MARKETPLACE: b'{"plugins": [{"source": "./plugins/p"}, {"source": {"repo": "x"}}, 7]}',
        repository_layout.SKILLS_CLI_LOCK: b'{"skills": {"theirs": {}}}',
    }
    assert repository_layout.search_order(folders, manifests)[0] == [
        *("top", "skills/b", "skills/ops/db/c", "skills/.curated/a"),
        *(".agents/skills/y", ".codex/skills/x", "plugins/p/skills/z"),
    ]
    assert repository_layout.search_order(["docs/stray", "node_modules/a/b", "1/2/3/4/5/6"], {}) == ([], ["docs/stray"])


def test_folders_are_swapped_where_they_cannot_be_exchanged(tmp_path, monkeypatch):
    monkeypatch.setattr(trees, "_exchange", lambda first, second: False)
    write(tmp_path / "new" / "n", ""), write(tmp_path / "target" / "o", "")
    trees.swap(*(str(tmp_path / name) for name in ("new", "target", "spare")))
    assert sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("*/*")) == ["new/o", "target/n"]


def test_clean_up_keeps_what_is_pinned_and_drops_what_is_old(world):
    world.publish()
    box, long_ago = world.box, time.time() - 40 * 86400
    pinned = box.json("load", KILN)["contentHash"]
    write(box.state / "trees" / ("0" * 64), (box.state / "trees" / pinned).read_bytes())
    box.run("pack", KILN, "-o", write(box.state / "packs" / f"{0:032x}.zip", ""))
    write(box.root / "tmp" / "singular-git-99999999-killed" / "HEAD", "")
    for path in box.state.glob("[tsp]*/*"):
        os.utime(path, (long_ago, long_ago))
    housekeeping.run(Context(str(box.project), in_host=False, variables=box.environment()))
    assert [path.name for path in box.state.glob("[tsp]*/*")] == [pinned] and not os.listdir(box.root / "tmp")
    assert "Fire slowly." in box.run("load", KILN, env={"PATH": "/nowhere"}).stdout
