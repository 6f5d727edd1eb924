"""A Git LFS pointer is never installed or packed as the file that it stands for."""

import shutil

import pytest

from singular.trust.file_kinds import is_lfs_pointer
from support.releases import first_release, run_archive
from support.repositories import LFS_POINTER, Repository, skill
from support.sandbox import write
from support.world import KILN, REPO


def test_pointers_as_they_are_saved_and_text_about_them():
    extended = LFS_POINTER.replace("oid ", f"ext-0-zip sha256:{'ab' * 32}\noid ")
    pointers = [
        LFS_POINTER,
        LFS_POINTER.replace("\n", "\r\n"),
        LFS_POINTER.strip(),
        LFS_POINTER.replace("git-lfs", "hawser"),
        extended,
    ]
    assert all(is_lfs_pointer(text.encode()) for text in pointers)
    assert not any(
        is_lfs_pointer(text.encode()) for text in ("", f"A pointer:\n{LFS_POINTER}", f"{LFS_POINTER}is a pointer.")
    )


@pytest.mark.parametrize("path", ["assets/chart.png", "references/table.csv", "SKILL.md"])
def test_add_and_pack_refuse_it_by_name(world, path):
    world.publish(files={path: LFS_POINTER})
    for words in (["add", KILN, "--allow-scripts", "--force"], ["pack", "-o", "a.zip", KILN]):
        assert f"{path}: a Git LFS pointer" in world.refusal(*words)
    assert not world.box.skills.exists() and not (world.box.project / "a.zip").exists()


def test_among_many_it_is_left_out_until_the_clone_has_the_file(world):
    box, clone = world.box, world.box.project / "clone"
    world.publish(files={"chart.png": LFS_POINTER}), world.publish(f"{REPO}@plain")
    box.add_skill("charts", "Draws.", root=clone)
    write(clone / "charts/chart.png", LFS_POINTER)
    made = box.json("pack", "-o", "a.zip", REPO, "./clone")
    assert len(made["skills"]) == 1 and ["LFS" in line for line in made["skipped"]] == [True, True]
    write(clone / "charts/chart.png", b"\x89PNG\0")
    box.run("pack", "-o", "a.zip", "./clone")
    box.run("sources", "add", box.project / "a.zip")
    box.run("add", "local/clone@charts")
    assert (box.skills / "charts/chart.png").read_bytes() == b"\x89PNG\0"


def test_a_source_still_offers_its_text(world):
    repository = Repository(world.box.root / "team/tools")
    repository.commit({**skill("charts"), "skills/charts/chart.png": LFS_POINTER})
    world.box.run("sources", "add", repository.path)
    assert "Follow these steps." in world.box.run("load", "team/tools@charts").stdout
    assert "LFS" in world.refusal("add", "team/tools@charts")


def test_sync_does_not_restore_one_from_an_earlier_lock(world):
    box = world.box
    world.publish(files={"chart.png": LFS_POINTER})
    assert run_archive(box, first_release(box), "add", KILN, "--scope", "project").returncode == 0
    shutil.rmtree(box.project / ".claude")
    assert "LFS" in box.run("sync", "--yes", code=1).stdout and not (box.project / ".claude").exists()


def test_load_does_not_pass_one_off_as_a_document(world):
    world.publish(files={"references/table.csv": LFS_POINTER})
    assert "LFS" in world.box.run("load", KILN).stdout and not list(world.box.state.rglob("table.csv"))
    world.publish(files={"SKILL.md": LFS_POINTER})
    assert "LFS" in world.refusal("load", KILN, "--update")
