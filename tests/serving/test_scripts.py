import json
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from singular.config.context import Context
from singular.serving.invoke import keeper, sandbox
from support.sandbox import write
from support.server import Server, add_script_skill


@pytest.fixture
def server(box):
    box.config(security={"allowScripts": True})
    return Server(box, env={"API_KEY": "secret"})


def error_of(server, name, text=""):
    result = server.call("invoke", name=name, input=text)
    assert (result["ok"], result["output"]) == (False, "")
    return result["error"]


def context_of(box):
    return Context(str(box.project), in_host=False, variables=box.environment())


def test_both_opt_ins_must_be_true_booleans(box, server):
    add_script_skill(box, "asks", "print(1)")
    add_script_skill(box, "quoted", "print(1)", 'allow_scripts: "true"')
    assert error_of(server, "quoted").startswith("scripts disabled for this skill")
    add_script_skill(box, "vague", "print(1)", "allow_scripts: yes")
    assert error_of(server, "vague").startswith("scripts disabled for this skill")
    box.config(security={})
    assert error_of(server, "asks").startswith("scripts disabled globally")
    box.config(security={"allowScripts": "true"})
    assert "without quotes" in server.refusal("invoke", name="asks")


def test_only_a_known_kind_of_file_inside_scripts_runs(box, server):
    add_script_skill(box, "ruby", "puts 1", file="a.rb")
    add_script_skill(box, "climbs", "print(1)", file="../a.py")
    linked = add_script_skill(box, "linked", "")
    linked.unlink()
    linked.symlink_to(write(box.root / "elsewhere.py", "print(1)"))
    box.add_skill("bare", "Pots.", extra="allowScripts: true\nscripts: [a.py]")
    assert error_of(server, "ruby").startswith("unsupported script extension")
    assert "outside" in error_of(server, "climbs") and "outside" in error_of(server, "linked")
    assert "no scripts directory" in error_of(server, "bare")


def test_a_projects_scripts_run_only_if_the_config_file_lists_their_folder(box, server):
    own, library = box.project / ".claude" / "skills", box.project / "library"
    add_script_skill(box, "own", "print(1)", root=own)
    add_script_skill(box, "by-variable", "print(1)", root=library)
    assert "inside the project" in error_of(server, "own")
    assert "inside the project" in error_of(Server(box, env={"SKILLFORGE_FOLDERS": library}), "by-variable")
    box.run("folders", "add", box.root)
    assert "inside the project" in error_of(server, "own")
    box.run("folders", "add", own)
    assert server.call("invoke", name="own")["ok"]


def test_the_audit_reads_every_script_before_one_runs(box, server):
    script = add_script_skill(box, "risky", "import helper")
    write(script.with_name("helper.py"), "print(eval('6 * 7'))")
    assert "audit: helper.py matches" in error_of(server, "risky")
    box.run("security", "audit-exceptions", "add", "risky")
    assert server.call("invoke", name="risky")["output"] == "42\n"


def test_a_script_gets_little_and_its_directory_is_removed(box, server):
    source = """import json, os, resource
open("scratch", "w").close()
os.chmod(".", 0o500)
print(json.dumps([list(os.environ), os.getcwd(), resource.getrlimit(resource.RLIMIT_CPU)]))"""
    add_script_skill(box, "looks", source)
    variables, folder, cpu = json.loads(server.call("invoke", name="looks")["output"])
    assert set(variables) - {"LC_CTYPE", "PWD", "__CF_USER_TEXT_ENCODING"} == {"PATH", "SKILLFORGE_INPUT"}
    assert Path(folder).parent == box.root / "tmp" and not Path(folder).exists()
    assert cpu == [keeper.MAX_CPU_SECONDS] * 2


@pytest.mark.skipif(sys.platform != "linux", reason="memory is limited on Linux only")
def test_a_script_cannot_take_all_memory(box, server):
    add_script_skill(box, "greedy", "bytes(3 << 30)")
    assert "MemoryError" in error_of(server, "greedy")


def test_output_and_input_are_bounded(box, server):
    add_script_skill(box, "floods", "import sys; print('x' * 5_000_000); print('y' * 5_000_000, file=sys.stderr)")
    assert server.call("invoke", name="floods", input="i" * 131_000)["output"] == "x" * 1_000_000
    assert "limit of 131,000 bytes" in error_of(server, "floods", "i" * 131_001)
    assert error_of(server, "floods", "a\0").startswith("sandbox error: ")


@pytest.mark.parametrize("wanted", [True, False])
def test_what_is_said_to_be_enforced_is_what_is_enforced(box, server, wanted):
    """Without a working bubblewrap this holds too: then nothing is claimed, and everything is reachable."""
    hidden, restricted = write(box.home / "diary", "x"), write(box.root / "vault" / "key", "x")
    box.config(security={"allowScripts": True, "sandboxScripts": wanted, "sandboxRestrictedPaths": [str(restricted)]})
    said = " ".join(sandbox.describe_enforcement(context_of(box)))
    confined = "Sandbox: bubblewrap" in said
    assert confined != ("not enforced" in said) and (wanted or not confined)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        source = f"""import os, socket
def works(action):
    try:
        return bool(action())
    except OSError:
        return False
print([works(lambda: socket.create_connection({listener.getsockname()})), works(lambda: open({str(hidden)!r}).read()),
       works(lambda: open({str(restricted)!r}).read()), works(lambda: open(__file__, "a"))])"""
        add_script_skill(box, "closed", source)
        add_script_skill(box, "online", source, "allowNetwork: true")
        assert server.call("invoke", name="closed")["output"] == f"{[not confined] * 4}\n"
        assert server.call("invoke", name="online")["output"] == f"{[True] + [not confined] * 3}\n"


def test_a_bubblewrap_that_cannot_work_is_reported_with_its_complaint(tmp_path):
    program = write(tmp_path / "bwrap", "#!/bin/sh\necho 'no namespaces' >&2; exit 1")
    program.chmod(0o755)
    assert sandbox._probe(str(program)) == ([], "bubblewrap cannot work here (no namespaces)")


def test_other_systems_claim_only_what_they_have():
    assert "no resource limits" in sandbox.describe_limits("win32")
    assert "memory" not in sandbox.describe_limits("darwin") and "process group" in sandbox.describe_limits("darwin")


def test_in_the_sandbox_tmp_is_the_scripts_own(box, server):
    if sandbox.missing_because(context_of(box)):
        pytest.skip("no sandbox here")
    with tempfile.TemporaryDirectory(dir="/tmp") as shared, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{shared}/socket")
        source = f"ls {shared} 2>/dev/null; mkdir -p {shared} && echo kept > {shared}/note && cat {shared}/note"
        add_script_skill(box, "notes", source, file="notes.sh")
        assert server.call("invoke", name="notes")["output"] == "kept\n"
        assert not Path(shared, "note").exists()
