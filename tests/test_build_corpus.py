"""tools/build_corpus.py, on local repositories."""

import gzip
import json
import subprocess
import sys

from support.repositories import SYMLINK, Repository, skill
from support.sandbox import REPOSITORY


def body(word):
    return " ".join(f"{word}{number}" for number in range(60))


def build(folder, sources):
    (folder / "sources.txt").write_text("# A comment.\n" + "\n".join(sources))
    script = REPOSITORY / "tools" / "build_corpus.py"
    command = [sys.executable, script, folder / "data", folder / "clones", "--sources", folder / "sources.txt"]
    variables = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "GIT_CONFIG_NOSYSTEM": "1"}
    return subprocess.run(command, env=variables, capture_output=True, text=True)


def test_the_corpus_holds_each_openly_licensed_skill_once_as_it_was_at_the_listed_commit(tmp_path):
    first, second = Repository(tmp_path / "clones/a/first"), Repository(tmp_path / "clones/b/second")
    crlf = "---\r\nname: Kiln Firing\r\ndescription: Fires pots.\r\n---\r\nSlowly, é.\r\n"
    first_commit = first.commit(
        {
            "LICENSE": "MIT License",
            "kiln/SKILL.md": crlf,
            "nameless/SKILL.md": "No frontmatter.",
            "linked/SKILL.md": (SYMLINK, "../kiln/SKILL.md"),
            "skills/closed/LICENSE.txt": "All rights reserved.",
            "skills/open/LICENSE.txt": "Apache License, Version 2.0",
            **skill("closed", body=body("closed"), extra="license: MIT\n"),
            **skill("open", body=body("open"), extra="license: See LICENSE.txt\n"),
            **skill("copyleft", body=body("copyleft"), extra="license: MIT AND GPL-3.0\n"),
            **skill("pdf", body=body("pdf")),
            **skill("copy-of-commit", body=body("commit") + " and a little more"),
        }
    )
    first.commit(skill("too-late", body=body("late")))
    second_commit = second.commit(
        {
            **skill("OPEN", body=body("same name")),
            **skill("commit", body=body("commit")),
            **skill("about-a-gpl-library", body=body("library"), extra="license: GPL-3.0\n"),
        }
    )
    done = build(tmp_path, [f"a/first {first_commit}", f"b/second {second_commit} ignore-license-field"])
    assert "4 skills kept, 2 duplicates" in done.stdout, done.stderr
    skills = list(map(json.loads, gzip.decompress((tmp_path / "data/skills.jsonl.gz").read_bytes()).splitlines()))
    assert [one["id"] for one in skills] == ["about-a-gpl-library", "commit", "kiln-firing", "open"]
    place = {"source": "a/first", "path": "kiln/SKILL.md", "commit": first_commit}
    assert skills[2] == {"id": "kiln-firing", "name": "Kiln Firing", **place, "text": crlf}
    assert (tmp_path / "data/typical.txt").read_text() == "commit\n"


def test_a_clone_that_lacks_its_commit_is_named_and_nothing_is_written(tmp_path):
    Repository(tmp_path / "clones/a/first").commit(skill("kiln"))
    done = build(tmp_path, [f"a/first {'1' * 40}"])
    assert done.returncode == 1 and "a/first" in done.stderr
    assert not (tmp_path / "data").exists()
