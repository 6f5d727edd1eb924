"""What a model gets of a loaded skill: its sanitized documents, and the names of all that is withheld."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from singular.skills.frontmatter import decode
from singular.system.errors import SingularError
from singular.trust.file_kinds import LFS_NEXT_STEP, LFS_POINTER, host_config, is_lfs_pointer, kind_of
from singular.trust.sanitizer import Sanitized, sanitize_document, sanitize_line, sanitize_skill
from singular.trust.tree import (
    MAX_DOCUMENT_BYTES,
    MAX_PATH_CHARS,
    SKILL_FILE,
    File,
    colliding_paths,
    overlong_name,
    unsafe_path,
)


class Documents(NamedTuple):
    """A sanitized skill, by path: the text to store, why a file is withheld, and what was changed."""

    texts: dict[str, str]
    withheld: dict[str, str]
    changes: dict[str, list[str]]


def is_skill_document(file: File) -> bool:
    return file.path.lower().rpartition("/")[2] == "skill.md"


def sanitized(file: File) -> Sanitized:
    return (sanitize_skill if is_skill_document(file) else sanitize_document)(decode(file.data))


def readable_documents(files: Sequence[File], sanitize: Callable[[File], Sanitized] = sanitized) -> Documents:
    """Sanitize a skill's documents and withhold the rest. `sanitize` may be a cache of `sanitized`."""
    documents = Documents({}, {}, {})
    ordered = sorted(files, key=lambda file: (file.path != SKILL_FILE, file.path))
    collisions = set(colliding_paths([file.path for file in ordered]))
    for file in ordered:
        if file.path == SKILL_FILE and len(file.data) > MAX_DOCUMENT_BYTES:
            raise SingularError(f"its {SKILL_FILE} is larger than the limit of {MAX_DOCUMENT_BYTES >> 20} MB")
        if file.path == SKILL_FILE and is_lfs_pointer(file.data):
            raise SingularError(f"its {SKILL_FILE} is {LFS_POINTER}", LFS_NEXT_STEP)
        if file.path != SKILL_FILE and (why := "unsafe path" if file.path in collisions else _why_withheld(file)):
            documents.withheld[sanitize_line(file.path, MAX_PATH_CHARS)] = why
            continue
        documents.texts[file.path], changes = sanitize(file)
        if changes:
            documents.changes[file.path] = changes
    return documents


def _why_withheld(file: File) -> str:
    # A name is third-party text too, and the model must be able to open the file by the name that it sees.
    if unsafe_path(file.path) or sanitize_line(file.path, MAX_PATH_CHARS) != file.path:
        return "unsafe path"
    if is_lfs_pointer(file.data):
        return "Git LFS pointer"
    if (kind := kind_of(file)) != "document":
        return "binary" if kind == "media" else kind
    if host_config(file.path):
        return "host configuration"
    return "too large" if len(file.data) > MAX_DOCUMENT_BYTES else overlong_name(file.path)
