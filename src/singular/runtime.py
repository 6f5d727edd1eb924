"""The importer that runs Singular from its archive. plugin/launch.py executes this file; nothing imports it.

Python compiles a zip's modules afresh on every run, and looks for each unpacked module with several system calls. So
the bytecode of the modules that a run used is kept in one checksummed file in `runtime/`, per archive and per Python.
That file is replaced whole or not at all, and a missing or damaged one only costs time.
"""

from __future__ import annotations

import marshal
import os
import sys
import zlib
from _frozen_importlib import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

_PACKAGES = "site-packages/"
_KEPT_FILES = 12
_POSTPONED_ANNOTATIONS = 0x1000000
# As `python -OO`, since smaller bytecode loads faster. So the source uses `assert` only to narrow types.
_NO_DOCSTRINGS = 2
# The cache's key for the archive's directory: each member's offset and compressed size.
_DIRECTORY = "directory"
# Its key for the modules that `preload` runs, each after those that it imports.
_IMPORT_ORDER = "import order"


class ArchiveImporter:
    """Finds and loads the archive's modules. `cache` maps each file, this one included, to its compiled code."""

    def __init__(self, archive: str, cache_name: str, cache: dict[str, Any]) -> None:
        self.archive = archive
        self._cache_name = cache_name
        self._cache = cache
        self._cache_dir = ""
        self._prunes = False
        self._saved_size = len(cache)
        self._depth = 0
        # Held open, so that a running server keeps its own version through an update. Windows would block the update.
        self._descriptor = -1 if sys.platform == "win32" else os.open(archive, os.O_RDONLY)
        if _DIRECTORY not in cache:
            cache[_DIRECTORY] = self._read_directory()

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.partition(".")[0] != "singular":
            return None
        stem = name.replace(".", "/")
        for file in (f"{stem}.py", f"{stem}/__init__.py"):
            if file in self._cache[_DIRECTORY]:
                return ModuleSpec(name, self, origin=file, is_package=file.endswith("/__init__.py"))  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        file = module.__spec__.origin if module.__spec__ else None
        assert file
        if file not in self._cache:
            # The flag does what the line does, and spares importing `__future__`.
            source = self.get_source(module.__name__).replace("\nfrom __future__ import annotations\n", "\n\n", 1)
            code = compile(source, file, "exec", _POSTPONED_ANNOTATIONS, dont_inherit=True, optimize=_NO_DOCSTRINGS)
            self._cache[file] = marshal.dumps(code)
        self._depth += 1
        try:
            exec(marshal.loads(self._cache[file]), module.__dict__)
        finally:
            self._depth -= 1
        if not self._depth:
            self._save()

    def get_source(self, name: str) -> str:
        """A module's text. Tracebacks ask for it too."""
        spec = self.find_spec(name)
        if not spec:
            raise ImportError(name)
        return zlib.decompress(self._read(*self._cache[_DIRECTORY][spec.origin]), -zlib.MAX_WBITS).decode()

    def preload(self, *names: str) -> None:
        """Import `names`, as the first thing that the process does.

        The first run notes the order in which the modules load. Later runs execute them in that order, which spares
        a search and two locks for each, about a twentieth of the prompt hook's time. No other thread exists yet.
        """
        if _IMPORT_ORDER not in self._cache:
            for name in names:
                __import__(name)
            self._cache[_IMPORT_ORDER] = [name for name in sys.modules if name.partition(".")[0] == "singular"]
        for name in self._cache[_IMPORT_ORDER]:
            if name not in sys.modules and (spec := self.find_spec(name)):
                module = sys.modules[name] = type(sys)(name)
                module.__spec__, module.__loader__ = spec, spec.loader
                if spec.submodule_search_locations is not None:
                    module.__path__ = []
                self.exec_module(module)
        # A package may come after the modules that it imports, so they are bound to it only now.
        for name in self._cache[_IMPORT_ORDER]:
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(sys.modules[parent], child, sys.modules[name])

    def read_resource(self, name: str, offset: int, length: int) -> bytes:
        """Part of a `.bin` file, which the build stores uncompressed."""
        start, size = self._cache[_DIRECTORY][f"singular/{name}"]
        return self._read(start + offset, max(0, size - offset if length < 0 else min(length, size - offset)))

    def keep_bytecode(self, state_dir: str, prune: bool) -> None:
        """Save bytecode from now on. Nothing is written before the state directory has passed its checks."""
        first_call, self._cache_dir = not self._cache_dir, os.path.join(state_dir, "runtime")
        self._prunes = prune
        self._save(create=first_call)

    def _save(self, create: bool = False) -> None:
        # Without `create`, a directory that has gone stays gone: `uninstall --purge` has just removed it.
        if not self._cache_dir or len(self._cache) == self._saved_size:
            return
        if not create and not os.path.isdir(os.path.dirname(self._cache_dir)):
            return
        files = sys.modules["singular.system.files"]
        self._saved_size = len(self._cache)
        data = marshal.dumps(dict(self._cache))
        try:
            checked = files.with_checksum(data)
            files.write_atomically(os.path.join(self._cache_dir, self._cache_name), checked, durable=False)
            if self._prunes and len(os.listdir(self._cache_dir)) > _KEPT_FILES:
                self._prunes = False  # The import below saves again.
                from singular.state.cleanup import prune

                prune(os.path.dirname(self._cache_dir), "runtime", _KEPT_FILES - 1, needed=[self._cache_name])
        except OSError:
            pass

    def _read(self, start: int, size: int) -> bytes:
        if sys.platform != "win32":
            return os.pread(self._descriptor, size, start)
        with open(self.archive, "rb") as file:
            file.seek(start)
            return file.read(size)

    def _read_directory(self) -> dict[str, tuple[int, int]]:
        import zipfile

        directory = {}
        with zipfile.ZipFile(self.archive) as archive:
            for member in archive.infolist():
                if member.filename.startswith(_PACKAGES):
                    # The build writes no extra fields, so the data follows the fixed header and the name.
                    start = member.header_offset + 30 + len(member.filename)
                    directory[member.filename[len(_PACKAGES) :]] = (start, member.compress_size)
        return directory


if __name__ == "__main__":
    importer = ArchiveImporter(*globals()["LAUNCH"])
    sys.meta_path.insert(0, importer)
    if sys.argv[1:3] == ["hook", "prompt"]:
        importer.preload("singular.entry", "singular.hooks.main", "singular.hooks.prompt", "singular.hosts.claude")
    __import__("singular.entry").entry.main()
