"""Answers that stop early, and the many ways in which a static host says that a file is missing."""

import gzip
import io
import json
import zipfile

import pytest

from singular.remote.sources.archives import read_archive, write_archive
from singular.system.errors import SingularError
from singular.trust.tree import REGULAR, File
from support.loopback import StaticServer
from support.sandbox import skill_text, write
from support.world import contents

TEXT = skill_text("old", "d", "Step.\n" * 100).encode()
INDEX = json.dumps({"skills": [{"name": "old", "files": ["SKILL.md"]}]}).encode()
OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n\r\n"
CUT = {
    "short of its length": OK + b"Content-Length: %d\r\n\r\n" % len(TEXT) + TEXT[:200],
    "inside a chunk": CHUNKED + b"%x\r\n" % len(TEXT) + TEXT[:200],
    "between chunks": CHUNKED + b"c8\r\n" + TEXT[:200] + b"\r\n",
    "among the headers": OK + b"Server: x\r\n",
    "two lengths": OK + b"Content-Length: 200\r\nContent-Length: %d\r\n\r\n" % len(TEXT) + TEXT,
    "a length that is no number": OK + b"Content-Length: -1\r\n\r\n" + TEXT[:200],
}


class Site(StaticServer):
    """`raw` has the bytes to send for paths that end so. `missing` is the answer for a file that is not there."""

    def __init__(self, folder):
        super().__init__(folder)
        self.raw, self.missing = {}, (404, {})
        write(folder / ".well-known/skills/old/SKILL.md", TEXT)
        write(folder / ".well-known/skills/index.json", INDEX)

    def answer(self, request):
        for ending, data in self.raw.items():
            if request.path.endswith(ending):
                request.wfile.write(data)
                request.connection.shutdown(2)
        status, headers, body = super().answer(request)
        return (*self.missing, body) if status == 404 else (status, headers, body)


@pytest.fixture
def site(world):
    return world.enter_context(Site(world.box.root / "site"))


def test_a_truncated_file_is_a_failure_and_is_kept_nowhere(world, site):
    box = world.box
    site.raw = {"SKILL.md": CUT["short of its length"]}
    assert f"200 of {len(TEXT)} bytes" in world.refusal("sources", "add", site.url) and "sources" not in box.config()
    site.raw = {"/skills/index.json": OK + b"Content-Length: 999\r\n\r\n" + INDEX}
    assert "truncated" in world.refusal("sources", "add", site.url)
    site.raw = {}
    box.run("sources", "add", site.url, "--name", "docs")
    copy = contents(box.state / "packs")
    for how, data in CUT.items():
        site.raw = {"SKILL.md": data}
        message = world.refusal("add", "docs/skills@old")
        assert "truncated" in message or "where it ends" in message, how
    world.refusal("sources", "add", site.url)
    assert contents(box.state / "packs") == copy and not box.skills.exists() and not (box.state / "trees").exists()
    for whole in (CHUNKED + b"%x\r\n" % len(TEXT) + TEXT + b"\r\n0\r\n\r\n", OK + b"\r\n" + TEXT):
        site.raw = {"SKILL.md": whole}
        box.run("add", "docs/skills@old", "--update")
        assert (box.skills / "old" / "SKILL.md").read_bytes() == TEXT


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return stream.getvalue()


def test_no_beginning_of_an_archive_passes_for_the_whole():
    packed = write_archive([File("SKILL.md", REGULAR, TEXT), File("more.md", REGULAR, b"More.")])
    plain = gzip.decompress(packed)
    nested = zipped({"SKILL.md": TEXT, "sample.zip": zipped({"SKILL.md": "Inner."})})
    assert len(read_archive(packed, "it")) == len(read_archive(nested, "it")) == 2
    cut = [data[:length] for data in (packed, nested) for length in range(len(data))]
    cut += [gzip.compress(plain[:length]) for length in range(0, plain.index(b"More.") + 513, 64)]
    for data in cut:
        with pytest.raises(SingularError, match="truncated"):
            read_archive(data, "it")


@pytest.mark.parametrize(
    "missing", [(400, {}), (401, {}), (403, {}), (405, {}), (410, {}), (204, {}), (302, {"Location": "/again"})]
)
def test_any_answer_for_a_missing_file_leads_on_to_the_older_path(world, site, missing):
    site.missing = missing
    assert world.box.json("sources", "add", site.url, "--name", "docs")["skills"] == ["docs/skills@old"]


def test_a_403_for_one_skill_skips_it_alone_and_is_named_when_there_is_no_index(world, site):
    site.missing = (403, {})
    entries = [{"name": name, "files": ["SKILL.md"]} for name in ("gone", "old")]
    write(site.folder / ".well-known/skills/index.json", {"skills": entries})
    assert world.box.json("sources", "add", site.url, "--name", "docs")["skills"] == ["docs/skills@old"]
    assert "HTTP 403" in world.refusal("sources", "add", f"{site.url}/elsewhere", "--type", "index")


@pytest.mark.parametrize("status", [429, 503])
def test_a_temporary_fault_does_not_fall_back_to_an_index_with_no_digests(world, site, status):
    site.missing = (status, {})
    assert f"HTTP {status}" in world.refusal("sources", "add", site.url)
