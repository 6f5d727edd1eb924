"""Keeping the store and the caches bounded, and sweeping up after runs that were killed."""

from __future__ import annotations

import os
import time
from collections.abc import Container

from singular.remote.installs import read_installs
from singular.remote.lock_file import MAX_LOCKED_SKILLS
from singular.remote.pins import Pins
from singular.remote.snapshots import PACKS_FOLDER, snapshot_path
from singular.remote.sources import registered_sources
from singular.remote.store import STORE_FOLDER, TREES_FOLDER
from singular.remote.work_folders import remove_tree, sweep_work_folders
from singular.state.context import Context
from singular.state.files import remove_abandoned, remove_file

DAY = 86400
# Each holds only what a load or a refresh makes again. folder: (the most entries, the most days unused)
LIMITS = {STORE_FOLDER: (400, 30), "cache/registry": (5000, 30), "cache/texts": (300, 30), "cache/catalogue": (10, 365)}


def tidy(context: Context) -> None:
    environment = context.environment
    sweep_work_folders(environment)
    for name, (most, days) in LIMITS.items():
        _prune(environment.state_path(*name.split("/")), most, days * DAY)
    records = [*Pins(context).records.values(), *(install.record for install in read_installs(context))]
    # Anything newer may belong to a command that is about to record it.
    _prune(environment.state_path(TREES_FOLDER), MAX_LOCKED_SKILLS, DAY, {record.content_hash for record in records})
    if not context.settings.problems:
        packs = {os.path.basename(snapshot_path(environment, source)) for source in registered_sources(context)}
        _prune(environment.state_path(PACKS_FOLDER), 20, 7 * DAY, packs)


def _prune(folder: str, most: int, seconds: float, needed: Container[str] = ()) -> None:
    if not os.path.isdir(folder):
        return
    remove_abandoned(folder)
    ages = {}
    for entry in os.scandir(folder):
        try:
            if entry.name not in needed and not entry.name.startswith("."):
                ages[entry.path] = abs(time.time() - entry.stat(follow_symlinks=False).st_mtime)
        except OSError:
            pass
    for position, path in enumerate(sorted(ages, key=ages.__getitem__)):
        if position >= most or ages[path] > seconds:
            remove_file(path)
            remove_tree(path)
