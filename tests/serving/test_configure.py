from singular.config.context import Context
from singular.hosts.claude import CLAUDE
from singular.library.library import Library
from support.sandbox import write
from support.server import Server, add_script_skill


def test_a_folder_that_a_model_adds_gives_text_only_until_the_user_confirms_it(box):
    library = box.root / "library"
    add_script_skill(box, "zeppelin-mooring", "print('ran')", root=library)
    box.config(security={"allowScripts": True})
    server, name = Server(box), "zeppelin-mooring"
    result = server.call("configure", action="add_folder", folder="../library", alias="lib")
    assert (result["folders"], result["totalSkills"]) == ([str(library)], 1)
    server.call("configure", action="add_folder", folder=str(library))
    payload = server.call("get", name=name)
    assert (payload["body"], payload["files"], "scriptsDir" in payload) == ("Body.\n", [], False)
    assert "folders add" in server.refusal("get", name=name, file="scripts/main.py")
    assert "folders add" in server.call("invoke", name=name)["error"]
    assert name not in box.prompt("help me with zeppelin mooring")
    assert "Confirmed" in box.run("folders", "add", library).stdout
    assert box.config()["folders"] == [
        {"path": str(library), "priority": 100, "enabled": True, "tags": [], "alias": "lib"}
    ]
    assert server.call("invoke", name=name)["output"] == "ran\n"
    assert server.call("configure", action="remove_folder", folder=str(library))["totalSkills"] == 0


def test_a_model_removes_only_its_own_blacklist_entries(box):
    box.config(blacklist=["users"])
    server = Server(box)
    assert server.call("configure", action="set_blacklist", blacklist=["users", "a", "b"])["blacklist"][1:] == [
        "a",
        "b",
    ]
    box.run("security", "blacklist", "add", "b")
    result = server.call("configure", action="set_blacklist", blacklist=[])
    assert result["blacklist"] == ["users", "b"] and "own entries stay" in result["note"]


def test_another_root_is_no_way_round_a_path_glob(box):
    library = box.root / "library"
    box.add_skill("secret", "Pots.", root=library / "internal")
    box.config(folders=[str(library)], blacklist=["internal/**"])
    assert Server(box).call("configure", action="add_folder", folder=str(library / "internal"))["totalSkills"] == 0


def test_another_root_is_no_way_round_a_rule_on_the_hosts_name(box):
    plugin = box.claude / "plugins" / "cache" / "market" / "kit" / "1.0.0"
    for name in ("barred", "denied", "free"):
        box.add_skill(name, "Pots.", root=plugin / "skills")
    write(box.claude / "commands" / "git" / "push.md", "---\nname: ship\n---\nPush it.")
    installed = {"plugins": {"kit@market": [{"installPath": str(plugin)}]}}
    write(box.claude / "plugins" / "installed_plugins.json", installed)
    host_settings = {"enabledPlugins": {"kit@market": True}, "permissions": {"deny": ["Skill(kit:denied)"]}}
    write(box.claude / "settings.json", host_settings)
    box.config(blacklist=["kit:barred", "git:push"])
    server = Server(box)
    server.call("configure", action="add_folder", folder=str(box.claude))
    assert server.names() == ["free", "kit:free"] == sorted(server.names(search="pots"))
    assert 'blacklisted by "kit:barred"' in server.refusal("get", name="barred", folder=str(box.claude))
    library = Library(Context(str(box.project), in_host=True, variables=box.environment()), CLAUDE)
    library.open_with_deadline()
    usable = [skill.name for skill in library.listing() if not skill.excluded]
    library.close()
    assert usable == ["free", "kit:free"]


def test_a_folder_that_the_user_disabled_stays_off(box):
    library = box.root / "library"
    box.add_skill("parked", "Pots.", root=library)
    box.config(folders=[{"path": str(library), "enabled": False}])
    server = Server(box)
    for action in ("remove_folder", "reset", "add_folder"):
        server.call("configure", action=action, folder=str(library))
    assert server.call("configure", action="add_folder", folder=str(library / "parked"))["totalSkills"] == 0


def test_reset_leaves_what_guards_the_user(box):
    guards = {"blacklist": ["users"], "security": {"auditTarget": "all"}, "allowlist": [], "mode": "off", "mine": 1}
    box.config(folders=[str(box.root)], **guards)
    server = Server(box)
    server.call("configure", action="set_blacklist", blacklist=["models"])
    assert server.call("configure", action="reset")["folders"] == []
    assert box.config() == {**guards, "folders": [], "version": "1.0"}


def test_refusals_start_with_configure_and_change_nothing(box):
    before = box.config(folders=[{"path": "/a", "alias": "taken"}])
    server = Server(box)
    for arguments in [{}, {"folder": " "}]:
        assert server.refusal("configure", action="add_folder", **arguments).startswith("configure: ")
    for arguments in [{"alias": "taken"}, {"alias": "Not_Kebab"}, {"folder": "a\0"}, {"folder": "\ud800"}]:
        refusal = server.refusal("configure", action="add_folder", **{"folder": "/b", **arguments})
        assert refusal.startswith("configure(add_folder): ")
    assert "limit" in server.refusal("configure", action="set_blacklist", blacklist=list(map(str, range(5000))))
    assert server.call("configure", action="remove_folder", folder="/unknown")["folders"] == ["/a"]
    assert box.config() == before


def test_it_says_when_the_environment_overrides_or_another_tool_loads_the_folder(box):
    server = Server(box, env={"SKILLFORGE_FOLDERS": box.root / "env"})
    cached = str(box.claude / "plugins" / "cache" / "market" / "kit" / "1.0.0")
    result = server.call("configure", action="add_folder", folder=cached)
    assert result["folders"] == [str(box.root / "env")] and "SKILLFORGE_FOLDERS" in result["envOverrideNote"]
    assert "kit@market" in result["conflictHint"]
    write(box.claude / "settings.json", {"enabledPlugins": {"kit@market": False}})
    assert "conflictHint" not in server.call("configure", action="add_folder", folder=cached)
    assert "Gemini" in server.call("configure", action="add_folder", folder="~/.gemini/extensions/kit")["conflictHint"]
    assert set(server.call("configure", action="get_blacklist")) == {"folders", "blacklist", "totalSkills"}
