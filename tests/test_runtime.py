"""The archive's importer, against Python's own import."""

import json
import subprocess

from support.sandbox import PYTHON

_SCRIPT = """
import builtins, json, marshal, os, runpy, sys, traceback, zipfile
archive, cache_file = sys.argv[1:]
usual_import, runtime = builtins.__import__, {"__name__": "runtime"}
exec(zipfile.ZipFile(archive).read("site-packages/singular/runtime.py"), runtime)
cache = marshal.load(open(cache_file, "rb")) if os.path.exists(cache_file) else {}
importer = runtime["ArchiveImporter"](archive, "", cache)
sys.meta_path.insert(0, importer)
importer.preload("singular.entry", "singular.hooks.main", "singular.hooks.prompt", "singular.hosts.claude")
with open(cache_file, "wb") as file:
    marshal.dump(cache, file)
assert builtins.__import__ is usual_import
try:
    sys.modules["singular.hosts"].routing_host("nobody")
except Exception:
    trace = traceback.format_exc()
modules = {name: sorted(vars(module)) for name, module in sys.modules.items() if name.startswith("singular")}
print(json.dumps([modules, trace]))
"""


def preloaded(box):
    command = [PYTHON, "-I", "-S", "-c", _SCRIPT, box.archive, box.root / "cache"]
    return json.loads(subprocess.run(command, env=box.environment(), capture_output=True, check=True).stdout)


def test_preloading_gives_the_same_modules_as_importing(bare):
    (imported, _), (executed, trace) = preloaded(bare), preloaded(bare)
    assert "singular.routing.route" in imported and executed == imported
    assert "raise UsageError(" in trace
