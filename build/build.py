"""Build plugin/singular.pyz with shiv, reproducibly.

python build/build.py            rebuild the committed plugin
python build/build.py --check    exit 1 if the committed plugin differs from the source
python build/build.py --to DIR   write a whole plugin folder elsewhere
"""

from __future__ import annotations

import argparse
import io
import json
import runpy
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
PLUGIN = REPOSITORY / "plugin"
PACKAGE = REPOSITORY / "src" / "singular"
ARCHIVE = "singular.pyz"
MANIFEST = ".claude-plugin/plugin.json"
SHEBANG = b"#!/usr/bin/env python3\n"
MAX_ARCHIVE_BYTES = 4_000_000


def files_below(folder: Path) -> dict[str, bytes]:
    paths = (path for path in sorted(folder.rglob("*")) if path.is_file())
    generated = {"__pycache__", ".DS_Store"}
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths if not generated & set(path.parts)}


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def payload() -> dict[str, bytes]:
    """The plugin's files other than the archive, with the package's version in the manifest."""
    files = files_below(PLUGIN)
    files.pop(ARCHIVE, None)
    manifest = {**json.loads(files[MANIFEST]), "version": runpy.run_path(str(PACKAGE / "__init__.py"))["__version__"]}
    return {**files, MANIFEST: (json.dumps(manifest, indent=2) + "\n").encode()}


def members(archive: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(archive)) as content:
        return {name: content.read(name) for name in content.namelist()}


def run_shiv(plugin_files: dict[str, bytes]) -> bytes:
    work = Path(tempfile.mkdtemp())
    try:
        write_files(work / "site" / "singular", files_below(PACKAGE))
        write_files(work / "site" / "singular" / "payload", plugin_files)
        options = ["--site-packages", str(work / "site"), "--entry-point", "singular.entry:main", "--reproducible"]
        subprocess.run([sys.executable, "-m", "shiv", *options, "--output-file", str(work / ARCHIVE)], check=True)
        return (work / ARCHIVE).read_bytes()
    finally:
        shutil.rmtree(work)


def build_archive(plugin_files: dict[str, bytes]) -> bytes:
    """shiv's archive, entered through our launcher, with tables left uncompressed so that they can be read in part."""
    content = {**members(run_shiv(plugin_files)), "__main__.py": plugin_files["launch.py"]}
    output = io.BytesIO()
    output.write(SHEBANG)
    with zipfile.ZipFile(output, "w") as archive:
        for name in sorted(content):
            member = zipfile.ZipInfo(name, (2026, 1, 1, 0, 0, 0))
            member.create_system, member.external_attr = 3, 0o100644 << 16
            method = zipfile.ZIP_STORED if name.endswith(".bin") else zipfile.ZIP_DEFLATED
            archive.writestr(member, content[name], method, 9)
    if output.tell() > MAX_ARCHIVE_BYTES:
        sys.exit(f"the archive takes {output.tell():,} bytes; the limit is {MAX_ARCHIVE_BYTES:,}")
    return output.getvalue()


def differences(plugin_files: dict[str, bytes], archive: bytes) -> list[str]:
    """Members are compared, not bytes: two builds of zlib may compress differently."""
    wanted, committed = members(archive), members((PLUGIN / ARCHIVE).read_bytes())
    names = [name for name in sorted({*wanted, *committed}) if wanted.get(name) != committed.get(name)]
    return names + ([MANIFEST] if (PLUGIN / MANIFEST).read_bytes() != plugin_files[MANIFEST] else [])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--to", type=Path, default=PLUGIN)
    args = parser.parse_args()
    plugin_files = payload()
    archive = build_archive(plugin_files)
    if args.check:
        stale = differences(plugin_files, archive)
        if stale:
            print("The plugin is out of date; run `python build/build.py`. It differs in:", *stale, sep="\n  ")
        return 1 if stale else 0
    write_files(args.to, {**plugin_files, ARCHIVE: archive})
    (args.to / ARCHIVE).chmod(0o755)
    return 0


if __name__ == "__main__":
    sys.exit(main())
