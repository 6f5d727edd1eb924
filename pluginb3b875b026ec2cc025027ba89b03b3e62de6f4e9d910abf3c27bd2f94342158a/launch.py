# Starts singular.pyz from cached bytecode; it is also the archive's own __main__.py. Python compiles this file on
# every run, so all that can wait is in singular/runtime.py, and it must parse on Pythons too old to go on.
import gc
import marshal
import os
import sys
import zlib

if sys.hexversion < 0x03090000:
    sys.exit("singular: Python 3.9 or newer is needed")
for_prompt = sys.argv[1:3] == ["hook", "prompt"]
if for_prompt:
    gc.disable()  # The process ends before its garbage could matter.
folder, script = os.path.split(os.path.abspath(__file__))
archive = folder if script == "__main__.py" else os.path.join(folder, "singular.pyz")
if sys.argv[1:2] == ["hook"] and "--own-home" in sys.argv:  # The installed copy lies in its state folder.
    os.environ["SINGULAR_HOME"] = os.path.dirname(folder)
stamp = os.stat(archive)
# No project can guess this name, so it is safe to look for it wherever a variable points.
parts = (stamp.st_ino, stamp.st_size, stamp.st_ctime_ns, sys.hexversion, for_prompt)
name = "-".join(map(hex, parts)).replace("0x", "")
for state in (os.environ.get("SINGULAR_HOME"), os.path.expanduser("~/.claude/singular")):
    try:
        with open(os.path.join(state or os.devnull, "runtime", name), "rb", 0) as file:
            checksum, data = file.read(4), file.read()
    except OSError:
        continue
    if data and zlib.crc32(data) == int.from_bytes(checksum, "big"):
        cache = marshal.loads(data)
        break
else:
    import zipimport

    source = zipimport.zipimporter(archive).get_data(os.path.join("site-packages", "singular", "runtime.py"))
    # Compiled as it compiles the other modules: with the flag in place of the `__future__` import.
    cache = {
        "runtime.py": marshal.dumps(
            compile(source.replace(b"from __future__", b"#", 1), "runtime.py", "exec", 0x1000000)
        )
    }
exec(marshal.loads(cache["runtime.py"]), {"__name__": "__main__", "LAUNCH": (archive, name, cache)})
