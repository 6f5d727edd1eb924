import json
import os

from singular.system.log import MAX_LOG_BYTES, write_entry
from support.sandbox import write


def test_the_log_is_capped(tmp_path):
    for number in range(3000):
        write_entry(str(tmp_path), "info", "event", {"number": number, "text": "x" * (400 if number % 100 else 99999)})
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 2.1 * MAX_LOG_BYTES
    assert json.loads((tmp_path / "singular.log").read_text().splitlines()[-1])["number"] == 2999


def test_clean_up_drops_old_and_surplus_records_and_loses_no_count(box):
    sessions = box.state / "cache" / "sessions"
    for number in range(600):
        write(sessions / f"{number:016x}", "\nstack\n")
    old = write(box.state / "cache" / "index" / f"{0:016x}.{0:08x}", "SNGL")
    os.utime(old, (0, 0))
    events = [[1, 1000, f"s{number // 2}", "used" if number % 2 else "named", ["kiln"]] for number in range(8000)]
    write(box.state / "usage.log", "".join(json.dumps(event) + "\n" for event in events) + "[1, 10")
    before = box.json("stats")["skills"]
    box.run("job", "tidy", box.project)
    assert len(list(sessions.iterdir())) == 500 and not old.exists()
    assert not (box.state / "usage.log").exists()
    assert (
        box.json("stats")["skills"]
        == before
        == [{"name": "kiln", "named": 4000, "usedAfterHint": 4000, "usedWithoutHint": 0}]
    )
