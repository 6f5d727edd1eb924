"""The clean-up removes what Singular wrote and no longer needs, and nothing else."""

import os
import shutil

import pytest

from singular.remote.installed.lock_file import MAX_LOCKED_SKILLS
from singular.setup.release import payload_files
from singular.state.cleanup import owned_paths
from singular.state.layout import LAYOUT
from singular.system.cache import write_value
from singular.system.files import with_checksum
from support.library import TIDE_PROMPT, TIDES
from support.releases import first_release
from support.sandbox import write
from support.world import KILN, contents

KEY = "0123456789abcdef"
FOLDERS = [folder for folder, stored in LAYOUT.items() if folder and stored.names]
USERS_FILES = [
    *(f"{folder}/{name}" for folder in FOLDERS for name in ("notes.txt", "2019/photo.jpg")),
    *(f"runtime/{number}-1-1-1-0" for number in range(20)),
    *(f"cache/{folder}/{KEY}" for folder in ("sessions", "projects", "index")),
    *(f"cache/{folder}/{KEY * 2}" for folder in ("registry", "texts")),
    *(f"cache/index/{KEY}.lock", f"trees/{KEY * 4}", f"packs/{KEY}.zip"),
    *(f"store/shop-{KEY}/SKILL.md", f"store/shop-{KEY}.files.txt"),
]


def age(folder):
    for path in folder.rglob("*"):
        os.utime(path, (0, 0))


def use_everything(world):
    box = world.box
    world.publish()
    box.add_skill(*TIDES)
    box.hook("SessionStart", source="startup")
    box.prompt(TIDE_PROMPT)
    world.warm()
    for words in (["find", "kiln"], ["load", KILN], ["pack", "-o", box.root / "p.zip", KILN]):
        box.run(*words)
    box.run("sources", "add", box.root / "p.zip")
    box.settle()


@pytest.mark.parametrize("command", [("job", "tidy", "/"), ("uninstall", "--purge")])
def test_the_users_files_stay_even_with_names_like_ours(bare, command):
    shop = bare.root / "shop"
    for name in USERS_FILES:
        write(shop / name, "the user's")
    age(shop)
    bare.run(*command, env={"SINGULAR_HOME": shop})
    assert [name for name in USERS_FILES if not (shop / name).exists()] == []


def test_a_link_in_the_state_folder_is_not_pruned_through(box):
    kept = write(box.root / "elsewhere" / "SKILL.md", "the user's")
    kept.chmod(0o400)
    (box.state / "store").mkdir()
    (box.state / "store" / f"kiln-{KEY}").symlink_to(kept.parent)
    age(box.root)
    box.run("job", "tidy", box.project)
    assert kept.exists()


@pytest.mark.slow
@pytest.mark.parametrize("writer", ["this release", "the first release"])
def test_all_that_a_release_wrote_is_known_and_pruned_when_old(world, writer):
    box, current = world.box, world.box.plugin
    if writer == "the first release":
        box.archive = first_release(box)
        box.plugin = box.archive.parent
        for name, data in payload_files(str(box.archive)).items():
            write(box.plugin / name, data)
    use_everything(world)
    box.plugin, box.archive = current, current / "singular.pyz"
    for folder in filter(lambda folder: (box.state / folder).exists(), FOLDERS):
        assert set(owned_paths(str(box.state), folder)) == set(map(str, (box.state / folder).iterdir())), folder
    assert all(os.listdir(box.state / folder) for folder in ("store", "trees", "packs", "cache/index", "cache/texts"))
    listed = {*owned_paths(str(box.state), ""), *(str(box.state / folder) for folder in ("cache", *LAYOUT))}
    assert set(map(str, (*box.state.iterdir(), *(box.state / "cache").iterdir()))) <= listed

    age(box.state)
    box.run("job", "tidy", box.project)
    assert contents(box.state / "trees") and contents(box.state / "packs"), "a pin and a source need these"
    box.config(offline=True)
    assert "Fire slowly" in box.run("load", KILN).stdout

    (box.state / "pins.json").unlink()
    box.config(sources=[])
    age(box.state)
    box.run("job", "tidy", box.project)
    assert not any(os.listdir(box.state / folder) for folder in ("store", "trees", "packs", "cache/registry"))


def test_the_index_of_every_library_folder_in_use_stays(box):
    folders = [box.root / "libraries" / str(number) for number in range(130)]
    for folder in folders:
        box.add_skill(f"skill-{folder.name}", "Does a thing.", root=folder)
    box.config(folders=list(map(str, folders)))
    box.run("skills", "list")
    index = box.state / "cache" / "index"
    before = set(os.listdir(index))
    for step in (lambda: None, lambda: age(index)):
        step()
        box.run("job", "tidy", box.project)
        assert set(os.listdir(index)) == before and len(before) >= 130

    shutil.rmtree(folders[0])
    box.config(folders=list(map(str, folders[1:])))
    box.run("job", "tidy", box.project)
    assert len({name.partition(".")[0] for name in before - set(os.listdir(index))}) == 1


def test_a_survey_is_recognized_by_either_checksum(tmp_path):
    folder = tmp_path / "cache" / "projects"
    write_value(str(folder / ("0" * 16)), {"stack": []})
    write(folder / ("1" * 16), with_checksum(b"an earlier release's"))
    write(folder / ("2" * 16), "the user's")
    assert owned_paths(str(tmp_path), "cache/projects") == [str(folder / (digit * 16)) for digit in "01"]


def test_the_trees_of_a_full_lock_fit_the_limit():
    assert LAYOUT["trees"].limit.most >= MAX_LOCKED_SKILLS


def test_a_purge_trusts_no_name_behind_a_link(bare):
    names = ("catalogue/state", "catalogue/.state.1-00.singular-tmp", f"{KEY}-notes", "job-index")
    kept = [write(bare.root / "elsewhere" / name, "") for name in names]
    shop = write(bare.root / "shop" / "config.json", "{}").parent
    for folder in ("cache", "host-backups"):
        (shop / folder).symlink_to(bare.root / "elsewhere")
    bare.run("uninstall", "--purge", env={"SINGULAR_HOME": shop})
    assert all(path.exists() for path in kept) and sorted(os.listdir(shop)) == ["cache", "host-backups"]
