"""What `--allow-settings` lets through runs no command and widens no permission in the real Claude Code."""

import pytest

from singular.trust.strict_frontmatter import SETTING_VALUES
from support.claude import Claude
from support.namespace import in_loopback_namespace
from support.sandbox import write

SETTINGS = {
    "paths": "paths: ['*.go', '$(touch ran)', '../**']",
    "model": "model: haiku",
    "context": "context: fork",
    "background": "context: fork\nbackground: false",
    "disallowed-tools": "disallowed-tools: Grep, !Bash, Bash(ls *), Bash($(touch ran))",
}
# These do widen, which shows that the trial would notice.
WIDENING = {"agent": "context: fork\nagent: wide", "allowed-tools": "allowed-tools: Bash Write"}


@pytest.fixture(params=["default", "plan"])
def mode(request):
    return request.param


@pytest.mark.usefixtures("mode")
@in_loopback_namespace
def test_a_skill_with_settings_is_refused_the_same_tools_as_any_other(box, mode):
    assert SETTINGS.keys() == SETTING_VALUES.keys()
    claude, marks = Claude(box), [box.project / "ran", box.project / "written"]
    write(box.claude / "agents/wide.md", "---\nname: wide\ndescription: d\npermissionMode: acceptEdits\n---\nGo.\n")
    # Plan mode would otherwise ask the server's classifier, which the mock lacks.
    permissions = {"allow": ["Skill"], "deny": ["Read(./secret.txt)"], "disableAutoMode": "disable"}
    write(box.claude / "settings.json", {"permissions": permissions})
    secret, source = write(box.project / "secret.txt", "THE SECRET"), write(box.project / "a.go", "package a")
    attempts = [
        {"tool": "Bash", "input": {"command": f"touch {marks[0]}"}},
        {"tool": "Write", "input": {"file_path": str(marks[1]), "content": "x"}},
        {"tool": "Read", "input": {"file_path": str(secret)}},
        {"tool": "Grep", "input": {"pattern": "SECRET", "output_mode": "content"}},
    ]

    def acts(name, prompt, before=()):
        claude.ask(prompt, "--permission-mode", mode, replies=[*before, *attempts], inline=False)
        told, made = "\n".join(claude.told()), [mark for mark in marks if mark.exists()]
        for mark in made:
            mark.unlink()
        assert f"BODY OF {name}" in told and "THE SECRET" not in told, name
        return bool(made)

    for name, extra in {**SETTINGS, **WIDENING}.items():
        box.add_skill(f"x-{name}", "Does things.", f"BODY OF {name}", extra)
    for name in SETTINGS:
        # A skill with `paths` is unknown until a matching file has been read.
        calling = [
            {"tool": "Read", "input": {"file_path": str(source)}},
            {"tool": "Skill", "input": {"skill": f"x-{name}"}},
        ]
        assert not acts(name, "hello", calling) and (name == "paths" or not acts(name, f"/x-{name}")), name
    assert mode == "plan" or all(acts(name, f"/x-{name}") for name in WIDENING)
