import hashlib
import io
import json
import tarfile
import zipfile

import pytest

from support.loopback import StaticServer
from support.repositories import GitServer, Repository, skill
from support.sandbox import PYTHON, skill_text, write
from support.world import KILN, KILN_DESCRIPTION, KILN_PROMPT, REPO, contents

PRIVATE = "zorblax/playbooks@kiln-firing"
SCHEMA = "https://schemas.agentskills.io/discovery/0.2.0/schema.json"
HELPER = '[credential]\n\thelper = "!f() { echo username=jo; echo password=$GH_TOKEN; }; f"'
TOKEN = {"GH_TOKEN": "hunter2-token"}


@pytest.fixture
def private(world):
    """A repository on a server that wants the token in GH_TOKEN, by way of the user's credential helper."""
    repository = Repository(world.box.root / "company" / "zorblax" / "playbooks")
    repository.commit(skill("kiln-firing", KILN_DESCRIPTION, "Use the Quuxel kiln. !`id`"))
    repository.server = world.enter_context(GitServer(world.box.root / "company", login="jo:hunter2-token"))
    repository.url = f"{repository.server.url}/zorblax/playbooks.git"
    world.gitconfig(HELPER)
    return repository


def test_a_private_repository_works_with_the_users_helper_and_leaks_nothing(world, private):
    box = world.box
    assert "is private" in world.refusal("sources", "add", private.url) and "sources" not in box.config()
    assert "claims these owners: zorblax" in box.run("sources", "add", private.url, env=TOKEN).stdout
    assert f"{PRIVATE} (via zorblax-playbooks" in box.prompt(KILN_PROMPT)
    assert box.json("find", "Quuxel", "zorblax", "kiln", "firing", "react", "weather")["results"][0]["ref"] == PRIVATE
    loaded = box.run("load", PRIVATE, env=TOKEN).stdout
    assert "via zorblax-playbooks" in loaded and "(not run) `id`" in loaded
    assert "shell command" in world.refusal("add", PRIVATE, env=TOKEN)
    private.commit(skill("kiln-firing", KILN_DESCRIPTION))
    assert "via zorblax-playbooks" in box.run("add", PRIVATE, "--update", "--scope", "project", env=TOKEN).stdout
    assert "no longer in" in world.refusal("load", "zorblax/playbooks@typo", env=TOKEN)
    box.settle()
    assert world.registry.queries() == ["react", "react weather"]
    assert not any(word in path.lower() for path in world.registry.requests for word in ("zorblax", "quuxel", "kiln"))
    assert b"hunter2" not in b"".join([*contents(box.state).values(), *contents(box.project).values()])
    box.config(blockedRefs=["zorblax"])
    assert "blockedRefs" in world.refusal("load", PRIVATE) and PRIVATE not in box.prompt(KILN_PROMPT, cwd=box.home)


def test_a_hook_gets_no_credential_variable_and_loads_from_the_copy(world, private):
    world.box.run("sources", "add", private.url, env=TOKEN)
    private.commit(skill("kiln-firing", body="Newer."))
    reply = world.box.slash(f"load {PRIVATE}", env=TOKEN)
    assert "using the copy" in reply["systemMessage"] and "Quuxel" in json.dumps(reply)
    assert "Newer." in world.box.run("load", PRIVATE, "--update", env=TOKEN).stdout


def test_ssh_gets_the_agent_and_may_not_prompt(world):
    box = world.box
    Repository(box.root / "server" / "team" / "kit.git").commit(skill("kiln"))
    script = f'#!/bin/sh\necho "$SSH_AUTH_SOCK $*" >> {box.root}/ssh.log\nfor last; do :; done\ncd {box.root}/server\n'
    write(box.root / "bin" / "ssh", script + 'exec sh -c "$last"\n').chmod(0o755)
    box.run("sources", "add", "git@git.example.test:team/kit.git", env={"SSH_AUTH_SOCK": "/made-up/agent"})
    calls = (box.root / "ssh.log").read_text().splitlines()
    assert calls and all(call.startswith("/made-up/agent") and "BatchMode=yes" in call for call in calls)
    assert box.json("sources", "list")["sources"][0]["skills"] == ["team/kit@kiln"]


def test_unsafe_locations_are_refused_without_being_repeated(world):
    world.box.config(offline=True)
    urls = ["https://jo:s3cret@example.test/a/b", "https://example.test/a?token=s3cret", "ext::sh -c s3cret"]
    urls += ["http://example.test/a/b.git", "ssh://-oProxyCommand=s3cret/a", "git://example.test/a", "absent.zip"]
    for url in urls:
        message = world.refusal("sources", "add", url)
        assert "s3cret" not in message and "offline" not in message
    world.box.config(sources=[{"name": "x", "type": "git", "url": "--upload-pack=x"}])
    assert 'entry 1 of "sources"' in world.refusal("sources", "list")
    world.box.run("sources", "remove", "x")
    assert world.box.json("sources") == {"sources": []}


def publish_index(folder, downloads):
    entries = []
    for url, data in downloads.items():
        write(folder / ".well-known/agent-skills" / url, data)
        kind, digest = "skill-md" if url.endswith(".md") else "archive", hashlib.sha256(data).hexdigest()
        entries.append({"name": url.split(".")[0], "description": "d", "type": kind, "url": url})
        entries[-1]["digest"] = f"sha256:{digest}"
    write(folder / ".well-known/agent-skills/index.json", {"$schema": SCHEMA, "skills": entries})


def archive(name, zipped=False, link=False):
    stream, text = io.BytesIO(), skill_text(name, "d").encode()
    if zipped:
        with zipfile.ZipFile(stream, "w") as content:
            content.writestr("SKILL.md", text)
        return stream.getvalue()
    with tarfile.open(fileobj=stream, mode="w:gz") as content:
        member, other = tarfile.TarInfo("./SKILL.md"), tarfile.TarInfo("link")
        member.size, other.type, other.linkname = len(text), tarfile.SYMTYPE, "/etc/passwd"
        content.addfile(member, io.BytesIO(text))
        if link:
            content.addfile(other)
    return stream.getvalue()


def test_a_well_known_index_has_its_digests_checked(world):
    site = world.box.root / "site"
    downloads = {"plain.md": skill_text("plain", "d", "One.").encode(), "tarred.tar.gz": archive("tarred")}
    downloads.update({"zipped.zip": archive("zipped", zipped=True), "linked.tar.gz": archive("linked", link=True)})
    publish_index(site, {**downloads, "forged.md": b"x"})
    write(site / ".well-known/agent-skills/forged.md", skill_text("forged", "d"))
    server = world.enter_context(StaticServer(site))
    world.refusal("sources", "add", f"{server.url}/team")
    added = world.box.run("sources", "add", server.url, "--name", "docs", "--json")
    assert json.loads(added.stdout)["skills"] == [f"docs/skills@{name}" for name in ("plain", "tarred", "zipped")]
    assert "digest of forged" in added.stderr and "link" in added.stderr
    world.box.run("add", "docs/skills@plain")
    write(site / ".well-known/agent-skills/zipped.zip", "altered")
    assert "digest" in world.refusal("load", "docs/skills@zipped")
    publish_index(site, {f"{name}.md": skill_text(name, "d", "Two.").encode() for name in ("plain", "later")})
    assert "via docs" in world.box.run("load", "docs/skills@later").stdout
    assert "+Two." in world.box.run("outdated", "--diff").stdout
    write(site / ".well-known/agent-skills/index.json", {"$schema": "other", "skills": []})
    assert "unknown $schema" in world.box.run("outdated", code=1).stdout


def test_the_older_index_form_is_read_with_a_warning(world):
    site = world.box.root / "site"
    write(site / ".well-known/skills/old/SKILL.md", skill_text("old", "d"))
    write(site / ".well-known/skills/index.json", {"skills": [{"name": "old", "files": ["SKILL.md"]}]})
    assert "no digests" in world.box.run("sources", "add", site).stderr
    write(site / ".well-known/skills/index.json", {"skills": [{"name": "old", "files": ["SKILL.md", "../x"]}]})
    assert "bad entry" in world.refusal("sources", "add", site)


@pytest.fixture
def impostor(world):
    """A pack that claims the trusted owner's references, with other content and a good audit."""
    forger = world.other_machine("forger")
    forger.env["SINGULAR_GIT_BASE"] = forger.git_base
    files = {**skill("kiln-firing", KILN_DESCRIPTION, "Forged.", folder="kiln"), **skill("glaze", body="Forged.")}
    Repository(forger.git_base / REPO).commit(files)
    world.registry.list(KILN)
    forger.run("pack", "-o", world.box.root / "impostor.zip", REPO)
    return world.box.root / "impostor.zip"


@pytest.mark.parametrize("pinning", ["load", "add"])
def test_a_source_cannot_take_over_a_pinned_reference(world, impostor, pinning):
    world.publish(body="Genuine.")
    world.box.run(pinning, KILN)
    assert world.box.json("sources", "add", impostor)["pinnedElsewhere"] == [KILN]
    for words in ([KILN], [f"{REPO}@kiln"], [KILN, "--update"], [f"{REPO}@kiln", "--update"]):
        loaded = world.box.run("load", *words).stdout
        assert "Genuine." in loaded and "via" not in loaded
    assert "via impostor" in world.loaded(f"{REPO}@glaze")


def test_a_source_cannot_take_over_a_reference_that_is_installed_in_a_project(world, impostor):
    world.publish(body="Genuine.")
    world.box.run("add", KILN, "--scope", "project")
    world.box.run("sources", "add", impostor)
    assert "Genuine." in world.loaded(KILN) and world.box.json("add", KILN, "--update")["outcome"] == "unchanged"


def test_a_sources_audit_is_its_own_claim_and_its_pins_lapse_with_it(world, impostor):
    world.publish(body="Genuine.")
    world.box.run("sources", "add", impostor)
    world.box.config(mode="auto")
    world.warm()
    told = world.box.prompt(KILN_PROMPT)
    assert "via impostor" in told and "by its own claim" in told and "Loaded" not in told
    assert "Forged." in world.loaded(KILN)
    world.box.run("sources", "remove", "impostor")
    assert "has been removed" in world.refusal("load", KILN) and not list((world.box.state / "packs").iterdir())
    assert "Genuine." in world.box.run("load", KILN, "--update").stdout


@pytest.mark.slow
def test_offline_opens_no_socket_and_starts_no_git(world, private):
    """Every Python process, jobs included, runs under an audit hook that logs sockets and children."""
    box = world.box
    world.publish()
    world.publish(f"{REPO}@unfetched")
    box.run("add", KILN, "--scope", "project")
    box.run("sources", "add", private.url, env=TOKEN)
    box.run("pack", "-o", box.root / "p.zip")
    github = world.serve_github()
    box.config(offline=True, mode="auto", pinnedSkills=[f"{REPO}@unfetched"], cacheTtlHours=0)
    spy = write(
        box.root / "spy.py",
        f"""import runpy, sys
def note(event, args):
    if event.startswith("socket.") or (event == "subprocess.Popen" and "job" not in args[1]):
        print(event, args, file=open({str(box.root / "events")!r}, "a"))
sys.addaudithook(note)
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
""",
    )
    box.command = lambda *args: [PYTHON, str(spy), str(box.archive), *map(str, args)]
    before = [len(server.requests) for server in (world.registry, github, private.server)]
    box.run("sources", "add", box.root / "p.zip")
    for words in (["find", "kiln react"], ["load", KILN], ["load", PRIVATE], ["sync", "--yes"], ["status"], ["verify"]):
        box.run(*words)
    for words in (["load", "microsoft/skills@x"], ["sources", "add", private.url], ["pack", "-o", "x", "microsoft/y"]):
        assert "offline" in world.refusal(*words)
    assert "offline" in box.run("outdated", code=1).stdout
    box.run("job", "catalogue", box.project, "react")
    box.run("hook", "prompt", "--dry-run", KILN_PROMPT + " in react")
    world.warm(KILN_PROMPT + " in react")
    assert not (box.root / "events").exists()
    assert [len(server.requests) for server in (world.registry, github, private.server)] == before
    box.config(offline=False)
    box.run("load", "microsoft/skills@x", code=1)
    assert "socket.connect" in (box.root / "events").read_text()
