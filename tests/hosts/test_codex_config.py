"""The quick reader of Codex's config.toml. tests/clients compares the whole with the real Codex."""

from singular.hosts.codex.config import CodexConfig
from support.sandbox import write

CONFIG = """\ufeffnote = '''
[plugins."in-a-string@m"]
'''
[ plugins."on@m" ] # no key means enabled
[plugins.'off@m']
enabled=false # for now
[plugins."on@m".mcp_servers.x]
enabled = false

[[skills.config]]
name = "quo\\"ted"
enabled = false
[[skills.config]]
enabled = false
path = 'my skills/a/SKILL.md'
[[skills.config]]
name = "back-on"
enabled = false
[[skills.config]]
name = "back-on"
enabled = true
"""


def test_plugins_and_switched_off_skills_are_read_as_people_write_them(tmp_path):
    write(tmp_path / "config.toml", CONFIG.replace("\n", "\r\n"))
    config = CodexConfig(str(tmp_path))
    assert config.plugins == {"on@m": True, "off@m": False}
    assert config.switched_off == {'quo"ted', str(tmp_path.resolve() / "my skills/a/SKILL.md")}
