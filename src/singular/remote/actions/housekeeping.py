"""The clean-up job: tells state/cleanup.py what is still in use."""

from __future__ import annotations

import os

from singular.config.context import Context
from singular.hosts import routing_hosts
from singular.library.library import Library
from singular.remote.installed.pins import versions_in_use
from singular.remote.installed.store import TREES_FOLDER
from singular.remote.sources.registered import registered_sources
from singular.remote.sources.snapshots import PACKS_FOLDER, snapshot_path
from singular.state.cleanup import clean_up
from singular.state.usage_totals import fold_events


def _indexes(context: Context) -> set[str]:
    return {index.key for host in routing_hosts() for index in Library(context, host).indexes}


def _trees(context: Context) -> set[str]:
    return {record.content_hash for record in versions_in_use(context)}


def _packs(context: Context) -> set[str]:
    return {os.path.basename(snapshot_path(context.environment, source)) for source in registered_sources(context)}


def run(context: Context) -> None:
    fold_events(context)
    clean_up(context, {"cache/index": _indexes, TREES_FOLDER: _trees, PACKS_FOLDER: _packs})
