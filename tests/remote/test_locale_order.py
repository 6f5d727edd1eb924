"""The `skills` CLI's first hash, whose order is compared with that of node's own `localeCompare`."""

import hashlib
import json
import random
import shutil
import subprocess

import pytest

from singular.remote.installed.other_tools import is_order_certain, locale_key
from support.namespace import unavailable
from support.repositories import SYMLINK
from support.sandbox import write
from support.world import REPO

ASCII = [chr(code) for code in range(32, 127)]
_SORT = "console.log(JSON.stringify(JSON.parse(fs.readFileSync(0)).map(l => l.sort((a, b) => a.localeCompare(b)))))"


def sorted_by_node(lists):
    node = shutil.which("node") or unavailable("node is not on PATH")
    done = subprocess.check_output([node, "-e", _SORT], input=json.dumps(lists).encode(), env={"LANG": "en_US.UTF-8"})
    return json.loads(done)


def names(chance, alphabet, count):
    return sorted({"".join(chance.choices(alphabet, k=chance.randint(1, 6))) for _ in range(count)})


def test_ascii_names_sort_exactly_as_in_node():
    chance = random.Random(1)
    lists = [ASCII, names(chance, ASCII, 5000), names(chance, "aAbB_-./ 19", 5000)]
    assert [sorted(each, key=locale_key) for each in lists] == sorted_by_node(lists)
    assert all(is_order_certain(each, {}) for each in lists)


def test_an_order_that_is_called_certain_is_nodes():
    chance = random.Random(2)
    lists = [names(chance, "aAsSlL_./1" * 3 + "éÉßæøł·窑炉я😀—\u0301\u200b\t", 4) for _ in range(5000)]
    certain = [each for each in lists if is_order_certain(each, {})]
    assert sum(not "".join(each).isascii() for each in certain) > 300
    assert [sorted(each, key=locale_key) for each in certain] == sorted_by_node(certain)


def lock_in_order(world, files):
    """`files` are in the CLI's order. No copy is on disk, as in a clone that ignores the skills."""
    world.repository().commit({f"skills/demo/{path}": text for path, text in files.items()})
    digest = hashlib.sha256("".join(path + text for path, text in files.items()).encode()).hexdigest()
    entry = {"source": REPO, "sourceType": "github", "skillPath": "skills/demo/SKILL.md", "computedHash": digest}
    write(world.box.project / "skills-lock.json", {"version": 1, "skills": {"demo": entry}})


def state(world, **options):
    return world.box.json("outdated", code=None, **options)["skills"][0]["state"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_unchanged_skill_is_current_and_a_changed_one_outdated(world, line_end):
    files = dict.fromkeys(["form_fill.md", "form-a.md", "form.md", "form/x.md", "form1.md", "SKILL.md"], "demo\n")
    lock_in_order(world, {path: text.replace("\n", line_end) for path, text in files.items()})
    unhashed = {"node_modules/x.js": "1", "link": (SYMLINK, "form.md")}
    world.repository().commit({f"skills/demo/{path}": text for path, text in {**files, **unhashed}.items()})
    assert state(world) == "current"
    world.repository().commit({"skills/demo/form.md": "Changed."})
    assert state(world) == "outdated" and state(world, env={"LANG": "cs_CZ.UTF-8"}) == "unchecked"


def test_an_order_in_doubt_is_never_what_makes_a_skill_outdated(world):
    lock_in_order(world, {"ø.md": "1", "p.md": "2", "SKILL.md": "demo\n"})
    assert state(world) == "unchecked"
    files = {"é.md": "1", "SKILL.md": "demo\n", "炉.md": "2", "窑.md": "3"}
    world.repository().commit({"skills/demo/ø.md": None, "skills/demo/p.md": None})
    lock_in_order(world, files)
    assert state(world) == "current"
    world.repository().commit({"skills/demo/é.md": "Changed."})
    assert state(world) == "unchecked"
    for path, text in files.items():
        write(world.box.project / ".agents/skills/demo" / path, text)
    assert state(world) == "outdated"
