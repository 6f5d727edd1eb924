"""The outside world of third-party skills, on loopback and on disk. Tests get it as the `world` fixture."""

import json
import os
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from support.registry import Registry
from support.repositories import GitServer, Repository, skill
from support.sandbox import Sandbox, context_of, write

REPO = "anthropics/skills"
KILN = f"{REPO}@kiln-firing"
KILN_DESCRIPTION = "Plans pottery kiln firing schedules: bisque and glaze ramps, cones, holds and cooling for ceramics."
KILN_PROMPT = "plan a kiln firing schedule for my pottery, with a slow bisque ramp and a glaze hold at cone 6"


class World(ExitStack):
    """A sandbox (`box`) with a stand-in registry, and git repositories in place of GitHub."""

    def __init__(self, box):
        super().__init__()
        self.box = box
        self.registry = self.enter_context(Registry())
        box.env["SINGULAR_REGISTRY_BASE"] = self.registry.url

    def repository(self, name=REPO):
        return Repository(self.box.git_base / name)

    def publish(self, reference=KILN, description=KILN_DESCRIPTION, body="Fire slowly.", extra="", files=None, **row):
        """Commit a skill and list it; `files` are relative to its folder. Returns the commit."""
        repository, _, name = reference.partition("@")
        self.registry.list(reference, **row)
        others = {f"skills/{name}/{path}": content for path, content in (files or {}).items()}
        return self.repository(repository).commit({**skill(name, description, body, extra), **others})

    def publish_many(self, names, repository=REPO, body="Follow these steps.", files=None, ref="refs/heads/main"):
        """Commit and list a skill for each name, which may map to further frontmatter. `files` go in as they are."""
        extras = names if isinstance(names, dict) else dict.fromkeys(names, "")
        texts = {}
        for name, extra in extras.items():
            self.registry.list(f"{repository}@{name}")
            texts.update(skill(name, f"Does the {name} work.", body, extra))
        return self.repository(repository).commit({**texts, **(files or {})}, ref)

    def at_terminal(self, *args, typed):
        """Run the archive with a terminal for its input, on which `typed` waits."""
        typing, terminal = os.openpty()
        os.write(typing, typed.encode() + b"\4")
        options = {"env": self.box.environment(), "cwd": self.box.project, "capture_output": True, "text": True}
        try:
            return subprocess.run(self.box.command(*args), stdin=terminal, timeout=120, **options)
        finally:
            os.close(typing), os.close(terminal)

    def serve_github(self, **options):
        """Reach the repositories over smart HTTP, as if they were on github.com."""
        server = self.enter_context(GitServer(self.box.git_base, **options))
        self.box.env.pop("SINGULAR_GIT_BASE", None)
        self.gitconfig(f'[url "{server.url}/"]\n\tinsteadOf = https://github.com/')
        return server

    def gitconfig(self, text):
        path = self.box.home / ".gitconfig"
        write(path, (path.read_text() if path.exists() else "") + text + "\n")

    def other_machine(self, name="other", git=True):
        """A second sandbox, with its own home and project. Without `git` it has only Python, and no stand-ins."""
        other = Sandbox(self.box.root / name, self.box.plugin, self.box.in_process)
        self.callback(other.close)
        if (self.box.state / "runtime").is_dir():
            shutil.copytree(self.box.state / "runtime", other.state / "runtime")
        if git:
            other.env.update({key: value for key, value in self.box.env.items() if key.startswith("SINGULAR_")})
        else:
            other.env["PATH"] = str(other.root / "bin")
        return other

    def warm(self, prompt=KILN_PROMPT, box=None):
        """Let a prompt start the catalogue job, and wait for it."""
        (box or self.box).prompt(prompt, session="warming")
        (box or self.box).settle()

    def refusal(self, *args, **options):
        return self.box.run(*args, code=1, **options).stderr

    def loaded(self, arguments, **options):
        """What `/singular load` gives the model."""
        return context_of(self.box.slash(f"load {arguments}", **options))

    def pins(self):
        path = self.box.state / "pins.json"
        return json.loads(path.read_text())["pins"] if path.exists() else {}


def names_in(folder):
    return sorted(os.listdir(folder)) if folder.is_dir() else []


def outcomes(result):
    """The outcome of each skill in a command's JSON, by its name."""
    return {row["ref"].rpartition("@")[2]: row["outcome"] for row in result["skills"]}


def contents(folder):
    """Every file below `folder`, by relative path."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def world(box):
    with World(box) as made:
        yield made
