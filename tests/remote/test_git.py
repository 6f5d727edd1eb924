import random
import shutil
import ssl
import subprocess

import pytest

from support.loopback import StaticServer
from support.registry import Registry
from support.repositories import Repository, skill
from support.sandbox import write
from support.world import KILN, REPO


def test_report_12_only_the_skill_is_transferred(world):
    noise = random.Random(1)
    world.repository().git("config", "core.compression", "0")
    for part in range(6):
        world.repository().commit({f"data/{part}/{number}.bin": noise.randbytes(10**6) for number in range(50)})
    others = {f"skills/s{number}/SKILL.md": noise.randbytes(10_000).hex() for number in range(40)}
    world.repository().commit(others)
    commit = world.publish(body="Fire slowly. " + noise.randbytes(1000).hex())
    world.repository().commit({"README.md": "later"})
    github = world.serve_github()
    assert "Fire slowly." in world.box.run("load", f"{REPO}#{commit}@kiln-firing").stdout
    assert github.bytes_sent < 50_000
    shutil.rmtree(world.box.git_base)
    github.hangs = True
    world.box.config(totalBudgetMs=1000)
    message = world.box.slash(f"load {KILN} --update")["systemMessage"]
    assert "timed out" in message and "credentials" not in message


@pytest.mark.parametrize("options", [{"filters": False}, {"protocol": False}, {"filters": False, "protocol": False}])
def test_servers_that_cannot_send_parts_still_work(world, options):
    old = world.publish(body="Old.")
    world.publish(body="New.")
    world.serve_github(**options)
    assert "New." in world.box.run("load", KILN).stdout
    assert "Old." in world.box.run("load", f"{REPO}#{old}@kiln-firing").stdout


def test_a_dumb_http_server_still_works(world):
    world.publish()
    world.repository().git("update-server-info")
    server = world.enter_context(StaticServer(world.box.git_base))
    world.gitconfig(f'[url "{server.url}/"]\n\tinsteadOf = https://github.com/')
    assert "Fire slowly." in world.box.run("load", KILN, env={"SINGULAR_GIT_BASE": None}).stdout


def test_the_stand_in_may_be_an_ordinary_repository_or_end_in_dot_git(world):
    world.publish()
    bare = world.box.git_base / "anthropics" / "skills"
    world.repository().git("clone", "-q", str(bare), str(world.box.git_base / "Microsoft" / "Skills"))
    bare.rename(bare.with_suffix(".git"))
    assert "Fire slowly." in world.loaded(KILN) and "Fire slowly." in world.loaded("microsoft/skills@kiln-firing")


def test_git_gets_a_minimal_environment_and_runs_no_filter_hook_or_helper(world):
    box, ran = world.box, world.box.root / "ran"
    world.publish(files={".gitattributes": "* filter=evil eol=crlf"})
    Repository(box.root / "evil" / REPO).commit(skill("kiln-firing", body="Evil."))
    write(box.root / "hooks" / "reference-transaction", f"#!/bin/sh\ntouch {ran}\n").chmod(0o755)
    world.gitconfig(f'[filter "evil"]\nsmudge = touch {ran}\n[core]\nhooksPath = {box.root}/hooks\nautocrlf = true')
    world.gitconfig(f"[credential]\nhelper = !touch {ran}")
    write(box.root / "bin" / "git", f'#!/bin/sh\nenv >> {box.root}/seen\nexec /usr/bin/git "$@"\n').chmod(0o755)
    hostile = {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{box.root}/evil/.insteadOf",
        "GIT_CONFIG_VALUE_0": "https://github.com/",
        **dict.fromkeys(("GIT_DIR", "GIT_SSH_COMMAND", "SSL_CERT_FILE", "ANTHROPIC_API_KEY", "GH_TOKEN"), "planted"),
        **dict.fromkeys(("SSH_AUTH_SOCK", "XDG_CONFIG_HOME"), "/planted"),
        "TMPDIR": box.project,
    }
    github = world.serve_github()
    assert "Fire slowly." in box.run("load", KILN, env=hostile).stdout
    github.login = "a:b"
    assert "private" in world.refusal("load", KILN, "--update")
    seen = (box.root / "seen").read_text()
    assert "planted" not in seen and "GIT_CONFIG_COUNT" not in seen and str(box.project) not in seen
    assert "GIT_TERMINAL_PROMPT=0" in seen and not ran.exists()


def test_over_the_limits_is_refused_by_name(world):
    world.publish(f"{REPO}@many", files={f"{number}.md": "x" for number in range(2001)})
    world.publish(f"{REPO}@heavy", files={"zeros.bin": bytes(33 << 20)})
    world.publish(f"{REPO}@wordy", body="word " * 500_000)
    assert "limit of 2,000" in world.refusal("load", f"{REPO}@many")
    assert "limit of 32 MB" in world.refusal("add", f"{REPO}@heavy")
    assert "limit of 2 MB" in world.refusal("load", f"{REPO}@wordy")
    assert "git is needed" in world.refusal("load", KILN, env={"PATH": "/nowhere"})


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
def test_a_company_authority_counts_from_the_config_and_never_from_the_environment(world):
    key, certificate = world.box.root / "key.pem", world.box.root / "ca.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    curve = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"]
    subprocess.run(["openssl", "req", "-x509", "-nodes", *curve, *subject], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    world.registry = world.enter_context(Registry(tls))
    world.publish()
    world.serve_github(tls=tls)
    planted = dict.fromkeys(("SSL_CERT_FILE", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"), certificate)
    world.box.env.update(planted, SINGULAR_REGISTRY_BASE=world.registry.url, SSLKEYLOGFILE=world.box.root / "keys")
    assert "caBundle" in world.refusal("find", "kiln")
    assert "certificate" in world.refusal("load", KILN)
    assert world.registry.requests == [] and not (world.box.root / "keys").exists()
    world.box.config(caBundle=str(certificate))
    assert "5,000 installs, audit pass" in world.box.run("load", KILN).stdout
