"""What a skill's file is: a document to read, media, something that runs, or configuration that a host obeys."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable

from singular.trust.tree import SUBMODULE, SYMLINK, File, folded, is_text


def _suffixes(words: str) -> frozenset[str]:
    return frozenset(f".{word}" for word in words.split())


_PROSE = _suffixes("md mdx markdown txt rst adoc")
_CODE = _suffixes(
    "sh bash zsh fish ksh csh command ps1 psm1 psd1 bat cmd vbs vbe wsf hta py pyw pth ipynb js mjs cjs jsx ts mts cts "
    "tsx rb pl pm php lua tcl r jl go rs c cc cpp java kt kts scala groovy gradle cs csx fsx swift dart ex exs clj hs "
    "awk sed applescript scpt nu mk desktop"
)
_CODE_NAMES = frozenset(("makefile", "gnumakefile", "justfile", "rakefile", "dockerfile", ".envrc", "package.json"))
_CODE_FOLDERS = frozenset(("scripts", "bin"))
_MEDIA = _suffixes("png jpg jpeg gif webp avif bmp ico pdf ttf otf woff woff2 mp3 wav ogg mp4 webm mov ds_store")
_PROGRAM_STARTS = (b"#!", b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"\0asm")

# Claude Code obeys it, and attaches its imports, on reading a file beside it below the start folder.
AGENTS_FILE = "agents.md"
_HOST_CONFIG = {
    "a plugin manifest": ".claude-plugin .codex-plugin .cursor-plugin plugin.json marketplace.json",
    "hooks": "hooks.json monitors.json",
    "MCP or LSP configuration": ".mcp.json mcp.json .lsp.json lsp.json",
    "Claude Code's own folder": ".claude",
    "host settings": "settings.json settings.local.json .claude.json",
    "standing instructions for the host": "claude.md claude.local.md",
}
_HOST_NAMES = {name: meaning for meaning, names in _HOST_CONFIG.items() for name in names.split()}

# A Git LFS pointer is a short text that stands for a file kept outside the repository.
LFS_POINTER = "a Git LFS pointer, not the file itself"
LFS_NEXT_STEP = (
    "Singular does not fetch from Git LFS: in a clone, run `git lfs pull`, then `singular pack` the skill's folder"
)
_MAX_POINTER_BYTES = 1024
_POINTER = re.compile(
    rb"\s*version \S*(?:git-lfs|hawser|git-media)\S*\s+(?:ext-\S+ \S+\s+)*oid sha256:[0-9a-f]{64}\s+size [0-9]+\s*"
)


def host_config(path: str) -> str:
    """The kind of host configuration that this path is, or ""."""
    is_agents_file = folded(path).rpartition("/")[2] == AGENTS_FILE
    return refused_host_config(path) or (_HOST_NAMES["claude.md"] if is_agents_file else "")


def refused_host_config(path: str) -> str:
    """As `host_config`, except AGENTS.md: many skills ship one, so its text is inspected instead."""
    parts = folded(path).split("/")
    # Deeper down, `hooks/` is ordinary in skills about React or git.
    if parts[0] == "hooks" and len(parts) > 1:
        return "hooks"
    return next((_HOST_NAMES[part] for part in parts if part in _HOST_NAMES), "")


def kind_of(file: File) -> str:
    """One of link, submodule, script, binary, media and document. The exec bit is not considered."""
    if file.mode in (SYMLINK, SUBMODULE):
        return "link" if file.mode == SYMLINK else "submodule"
    *folders, name = folded(file.path).split("/")
    suffix = posixpath.splitext(name)[1] or name
    if not is_text(file.data) or (suffix in _MEDIA and not file.data.startswith(_PROGRAM_STARTS)):
        return "media" if suffix in _MEDIA and not file.data.startswith((*_PROGRAM_STARTS, b"MZ")) else "binary"
    if suffix in _CODE or name in _CODE_NAMES or file.data.removeprefix(b"\xef\xbb\xbf").startswith(_PROGRAM_STARTS):
        return "script"
    return "script" if _CODE_FOLDERS.intersection(folders) and suffix not in _PROSE else "document"


def is_lfs_pointer(data: bytes) -> bool:
    return len(data) < _MAX_POINTER_BYTES and bool(_POINTER.fullmatch(data))


def lfs_pointers(files: Iterable[File]) -> list[str]:
    return [file.path for file in files if is_lfs_pointer(file.data)]
