"""Keeping the state folder bounded, and sweeping up after runs that were killed."""

from __future__ import annotations

import os

from singular.config.context import Context
from singular.hosts import routing_hosts
from singular.library.library import Library
from singular.remote.installed.installs import read_installs
from singular.remote.installed.lock_file import MAX_LOCKED_SKILLS
from singular.remote.installed.pins import Pins
from singular.remote.installed.store import STORE_FOLDER, TREES_FOLDER
from singular.remote.sources.registered import registered_sources
from singular.remote.sources.snapshots import PACKS_FOLDER, snapshot_path
from singular.state.layout import prune
from singular.state.work_folders import sweep_work_folders
from singular.system.files import remove_abandoned

# Each holds only what can be made again. folder: (the most entries, the most days unused)
LIMITS = {
    "cache/sessions": (500, 30),
    "cache/projects": (200, 30),
    "cache/registry": (5000, 30),
    "cache/loads": (200, 7),
    "cache/jobs": (100, 1),
}
# Here an entry may serve another project, or a conversation that is still going, so the count spares a week's use.
LIMITS_WITH_GRACE = {
    "cache/index": (100, 30),
    "cache/texts": (300, 30),
    "cache/documents": (1000, 30),
    STORE_FOLDER: (400, 30),
}
_GRACE_DAYS = 7


def tidy(context: Context) -> None:
    environment, state = context.environment, context.environment.state_dir
    if environment.doubted_state_dirs:
        return
    sweep_work_folders(environment)
    remove_abandoned(state)
    for folder, limits in LIMITS.items():
        prune(state, folder, *limits)
    if context.settings.problems:
        return  # What is in use cannot be told.
    indexes = {key for host in routing_hosts() for key in Library(context, host).index_keys}
    for folder, limits in LIMITS_WITH_GRACE.items():
        prune(state, folder, *limits, needed=indexes, grace_days=_GRACE_DAYS)
    records = [*Pins(context).records.values(), *(install.record for install in read_installs(context))]
    # Anything newer than a day may belong to a command that is about to record it.
    prune(state, TREES_FOLDER, MAX_LOCKED_SKILLS, 1, needed={record.content_hash for record in records})
    packs = {os.path.basename(snapshot_path(environment, source)) for source in registered_sources(context)}
    prune(state, PACKS_FOLDER, 20, 7, needed=packs)
