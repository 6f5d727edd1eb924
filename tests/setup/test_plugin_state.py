import json
import re

from singular.config.environment import Environment
from singular.config.host_table import DEFAULT_HOST, HOST_TABLE
from singular.hosts.claude import settings
from singular.setup.plugin_state import PLUGIN_ID, PluginState
from support.sandbox import REPOSITORY, write


def installed(home, *records):
    write(home / ".claude/plugins/installed_plugins.json", json.dumps({"plugins": {PLUGIN_ID: records}}))
    write(home / ".claude/settings.json", json.dumps({"enabledPlugins": {PLUGIN_ID: True}}))
    return PluginState(Environment({"HOME": str(home)}, str(home.parent / "project")))


def test_identical_records_count_once(tmp_path):
    record = {"scope": "user", "version": "1.0.0", "installPath": "/plugin"}
    plugin = installed(tmp_path / "home", record, record, {**record, "version": "1.0.1"})
    assert [found.version for found in plugin.to_report] == ["1.0.0", "1.0.1"]


def test_settings_are_read_once_until_they_may_have_changed(tmp_path, monkeypatch):
    read, reader = [], settings.read_object_or_empty
    monkeypatch.setattr(settings, "read_object_or_empty", lambda path: read.append(path) or reader(path))
    plugin = installed(tmp_path / "home", {"scope": "user", "installPath": "/plugin"})
    (found,) = plugin.to_report
    assert plugin.is_enabled(found) and plugin.is_enabled_where_installed(found)
    assert plugin.hooks_switched_off(found) == ("", "")
    assert read and len(read) == len(set(read))

    write(tmp_path / "home/.claude/settings.json", "{}")
    plugin.forget()
    assert not plugin.is_enabled(found)


def test_set_up_names_no_host_but_claude_code():
    others = re.compile(rf"\b({'|'.join(set(HOST_TABLE) - {DEFAULT_HOST})})\b", re.I)
    paths = list((REPOSITORY / "src" / "singular").glob("**/setup/**/*.py"))
    assert paths and [path.name for path in paths if others.search(path.read_text(encoding="utf-8"))] == []
