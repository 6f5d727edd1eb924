"""What is kept of fetched skills: trees/ has each as it came, packed; store/ has its sanitized documents, to be read.

A model may read store/ without asking, so nothing else is ever written there. A tree alone grants nothing: it is used
only for a pin, an install record or a plan that names its hash.
"""

from __future__ import annotations

import os
import zlib

from singular.config.environment import Environment
from singular.remote.installed.sanitizer_version import FOLDER_KEY_CHARS, versioned_key
from singular.remote.records import Fetched, SkillVersion
from singular.system import quick_json
from singular.system.files import read_bytes, remove_file, write_atomically
from singular.trust.names import cli_folder
from singular.trust.tree import MAX_TREE_BYTES, File, content_hash

TREES_FOLDER, STORE_FOLDER = "trees", "store"
_TREE_FORMAT = 1
_READ_ONLY = 0o400


def keep_tree(environment: Environment, skill: Fetched, *, durable: bool = True) -> None:
    stored = stored_tree(environment, skill.record)
    # The content hash ignores line ends, and an install has to get the very bytes that were inspected.
    if not stored or stored.files != skill.files:
        listing = [[file.path, file.mode, len(file.data)] for file in skill.files]
        header = quick_json.dumps({"version": _TREE_FORMAT, "files": listing}).encode()
        data = b"".join([header, b"\n", *(file.data for file in skill.files), skill.notice])
        path = environment.state_path(TREES_FOLDER, skill.record.content_hash)
        write_atomically(path, zlib.compress(data, 3), durable=durable)


def stored_tree(environment: Environment, record: SkillVersion) -> Fetched | None:
    """Read a skill's stored files. None if they are not there, or are not what the record says."""
    try:
        packed = read_bytes(environment.state_path(TREES_FOLDER, record.content_hash), 2 * MAX_TREE_BYTES)
        header, _, data = zlib.decompress(packed).partition(b"\n")
        files, position = [], 0
        for path, mode, size in quick_json.loads(header)["files"]:
            files.append(File(path, mode, data[position : position + size]))
            position += size
        return Fetched(record, files, data[position:]) if content_hash(files) == record.content_hash else None
    except (OSError, zlib.error, ValueError, KeyError, TypeError):
        return None


def first_fetched_at(environment: Environment, record: SkillVersion) -> float:
    """When this machine got that version; 0 if that is not known."""
    path = environment.state_path(TREES_FOLDER, record.content_hash)
    return os.path.getmtime(path) if os.path.exists(path) else 0.0


def documents_folder(environment: Environment, record: SkillVersion) -> str:
    """The folder of a skill's sanitized documents. Each version of the sanitizer has its own."""
    name = f"{cli_folder(record.parsed.skill) or 'skill'}-{versioned_key(record.content_hash)[:FOLDER_KEY_CHARS]}"
    return environment.state_path(STORE_FOLDER, name)


def keep_documents(folder: str, texts: dict[str, str]) -> None:
    """Write whichever documents are missing or changed."""
    for path, text in texts.items():
        target, data = os.path.normpath(os.path.join(folder, path)), text.encode("utf-8", "replace")
        try:
            if not os.path.islink(target) and read_bytes(target, len(data)) == data:
                continue
            if not os.path.islink(target):
                os.chmod(target, 0o600)  # Windows does not remove a read-only file.
        except OSError:
            pass
        remove_file(target)
        write_atomically(target, data, mode=_READ_ONLY, durable=False)
