import json
import stat

import pytest

from support.sandbox import write


@pytest.mark.parametrize(
    "content",
    [
        b'\xef\xbb\xbf{\r\n\t"mode": "local"\r\n}\r\n',
        b'{"mode": "Local", "maxLocalSkills": 2.0, "somethingElse": [1]}',
        '{"mode": "local"}'.encode("utf-16"),
    ],
)
def test_a_config_as_people_save_it(box, content):
    write(box.state / "config.json", content)
    assert box.json("mode")["mode"] == "local"


@pytest.mark.parametrize(
    "content, causes",
    [
        ('{"mode": "loud"}', ['"mode"', "off, local, suggest, auto"]),
        ('{"security": {"allowScripts": "false"}}', ['"security.allowScripts"', "true or false"]),
        ('{"maxLocalSkills": -1}', ['"maxLocalSkills"', "0 or more"]),
        ('{"installFloor": true}', ['"installFloor"', "whole number"]),
        ('{"folders": [{"priority": 1}]}', ['"folders"', '"path"']),
        ('{"Blocked_Refs": []}', ['"blockedRefs"']),
        ('{"version": "2.0"}', ["newer Singular"]),
        ('{\n"mode": "off",\n}', ["trailing comma"]),
        ('{\n// off for now\n"mode": "off"}', ["comment", "line 2"]),
        ("{“mode”: “off”}", ["quote"]),
        (b'{"folders": ["caf\xe9"]}', ["UTF-8"]),
        ("[]", ["object"]),
    ],
)
def test_a_wrong_config_names_the_file_and_the_cause(box, content, causes):
    path = write(box.state / "config.json", content)
    message = box.run("route", "hello", code=1).stderr
    assert str(path) in message and all(cause in message for cause in causes)
    assert box.json("status", code=1)["mode"] in ("off", "local")


@pytest.mark.parametrize("content", ['{"mode": "off",}', '{"version": "2.0"}'])
def test_a_config_that_cannot_be_read_is_never_overwritten(box, content):
    path = write(box.state / "config.json", content)
    box.run("mode", "local", code=1)
    assert path.read_text() == content


def test_a_wrong_value_can_be_fixed_by_command(box):
    box.config(mode="loud")
    assert box.json("mode", "off")["mode"] == "off"


def test_saving_keeps_the_link_and_the_mode(box):
    real = write(box.home / "dotfiles" / "singular.json", {"note": "café"})
    real.chmod(0o640)
    (box.state / "config.json").symlink_to(real)
    box.run("mode", "off")
    assert (box.state / "config.json").is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert json.loads(real.read_text()) == {"note": "café", "version": "1.0", "mode": "off"}
