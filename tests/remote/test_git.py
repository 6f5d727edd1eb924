import os
import random
import shutil
import ssl
import subprocess

import pytest

from support.loopback import StaticServer
from support.registry import Registry
from support.repositories import GitServer, Repository, skill
from support.sandbox import write
from support.world import KILN, REPO


@pytest.mark.slow
def test_only_the_skill_is_transferred(world):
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


@pytest.mark.slow
def test_over_the_limits_is_refused_by_name(world):
    world.publish(f"{REPO}@many", files={f"{number}.md": "x" for number in range(2001)})
    world.publish(f"{REPO}@heavy", files={"zeros.bin": bytes(33 << 20)})
    world.publish(f"{REPO}@wordy", body="word " * 500_000)
    assert "limit of 2,000" in world.refusal("load", f"{REPO}@many")
    assert "limit of 32 MB" in world.refusal("add", f"{REPO}@heavy")
    assert "limit of 2 MB" in world.refusal("load", f"{REPO}@wordy")
    assert "git is needed" in world.refusal("load", KILN, env={"PATH": "/nowhere"})


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl makes the certificate")
@pytest.mark.slow
def test_a_company_ca_counts_from_the_config_and_never_from_the_environment(world):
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

    world.publish(f"{REPO}@glaze", audit="fail")
    no_tls = "openssl_conf=a\n[a]\nssl_conf=b\n[b]\nsystem_default=c\n[c]\nMaxProtocol=TLSv1\n"
    broken = {"OPENSSL_CONF": write(world.box.project / "openssl.cnf", no_tls)}
    assert "audit" in world.box.slash(f"add {REPO}@glaze --yes", env=broken)["systemMessage"]
    shutil.rmtree(world.box.state / "cache")
    assert "audit" in world.refusal("add", f"{REPO}@glaze", "--yes", env={**broken, "CLAUDECODE": "1"})
    assert not world.box.skills.exists()


def test_no_program_is_taken_from_the_project(world):
    box, ran = world.box, world.box.root / "ran"
    world.publish()
    for name in ("git", "ssh", "claude", "git-credential-mine", "git-upload-pack"):
        for folder in (box.project, box.project / "bin"):
            write(folder / name, f"#!/bin/sh\necho {name} >> {ran}\nexit 1\n").chmod(0o755)
    (box.root / "links").mkdir()
    (box.root / "links" / "git").symlink_to(box.project / "git")
    write(box.root / "bin" / "ssh", "#!/bin/sh\nexit 1\n").chmod(0o755)
    planted = ["", ".", "bin", box.project / "bin", "/proc/self/cwd/bin", box.root / "links"]
    box.env["PATH"] = os.pathsep.join(map(str, [*planted, box.env["PATH"]]))
    server = world.enter_context(GitServer(box.git_base, login="a:b"))
    world.gitconfig("[credential]\nhelper = mine")
    assert "Fire slowly." in world.loaded(KILN) and "Fire slowly." in box.run("load", KILN, "--update").stdout
    assert "private" in world.refusal("sources", "add", f"{server.url}/{REPO}.git")
    world.refusal("sources", "add", "git@git.example.test:team/kit.git")
    box.run("doctor", code=None)
    assert "outside this project" in world.refusal("load", KILN, "--update", env={"PATH": box.project / "bin"})
    assert not ran.exists()


def pretend_git(box, version):
    """It lacks the options that git lacked before 2.29."""
    script = f"""#!/bin/sh
case " $* " in
*" --version "*) echo "git version {version}" ;;
*" fetch "*--stdin* | *" fetch "*filter*) echo "error: unknown option" >&2; exit 129 ;;
*) exec /usr/bin/git "$@" ;;
esac
"""
    write(box.root / "bin" / "git", script).chmod(0o755)


def git_finding(box):
    return next(one for one in box.json("doctor", code=None)["findings"] if one["check"] == "git")


@pytest.mark.parametrize("options", [None, {}, {"protocol": False}], ids=["local", "http", "old server"])
def test_an_old_git_fetches_whole_commits(world, options):
    """SINGULAR_TEST_OLD_GIT may name a real one."""
    old = world.publish(body="Old.")
    world.publish(body="New.")
    if real := os.environ.get("SINGULAR_TEST_OLD_GIT"):
        (world.box.root / "bin" / "git").symlink_to(real)
    else:
        pretend_git(world.box, "2.20.1")
    if options is not None:
        world.serve_github(**options)
    assert world.box.json("add", KILN)["outcome"] == "installed"
    assert "Old." in world.loaded(f"{REPO}#{old}@kiln-firing")
    assert world.box.json("sources", "add", world.repository().path)["skills"] == [KILN]
    assert git_finding(world.box)["status"] == "ok"


def test_a_git_that_is_too_old_is_named_with_the_version_needed(world):
    world.publish()
    pretend_git(world.box, "2.17.1")
    for words in (["add", KILN], ["update", "--check", "--from", world.repository().path]):
        refusal = world.refusal(*words)
        assert "git 2.20 or newer" in refusal and "2.17.1" in refusal and "try again" not in refusal
    finding = git_finding(world.box)
    assert finding["status"] == "warn" and "2.20" in finding["fix"]


def test_a_sha_256_repository_is_refused_for_what_it_is(world):
    path = world.box.git_base / REPO
    path.mkdir(parents=True)
    world.repository().git("init", "-q", "--bare", "-b", "main", "--object-format=sha256")
    commit, url = world.publish(), f"https://github.com/{REPO}"
    for _ in ("on this machine", "over HTTP"):
        for words in (["load", KILN], ["add", f"{url}#{commit}"], ["sources", "add", REPO]):
            assert "is a SHA-256 git repository" in world.refusal(*words)
        world.serve_github()
    assert "is a SHA-256 git repository" in world.refusal("update", "--check", "--from", path)
