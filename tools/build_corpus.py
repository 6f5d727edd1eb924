"""Build a data folder's skills.jsonl.gz and typical.txt from git clones. It uses no network.

    python tools/build_corpus.py DATA_FOLDER CLONES [--sources tools/corpus_sources.txt]

CLONES holds each repository at OWNER/REPO, bare or not. docs/benchmark-data.md gives the selection rules.
"""

import argparse
import gzip
import json
import re
import subprocess
import sys
from array import array
from collections import defaultdict
from pathlib import Path, PurePosixPath
from zlib import crc32

TOOLS = Path(__file__).resolve().parent
sys.path.insert(0, str(TOOLS.parent / "src"))

from singular.skills.frontmatter import split_frontmatter  # noqa: E402
from singular.skills.reading import as_text, name_from_folder  # noqa: E402

LICENCE_FILE = re.compile(r"(?i)(?:licen[cs]e|copying)(?:\.\w+)?")
OPEN_LICENCE = re.compile(r"\bMIT\b|Permission is hereby granted|Apache|BSD|CC-BY-4\.0|Attribution 4\.0")
RESTRICTED_LICENCE = re.compile(r"(?i)proprietary|GPL|General Public License|non-?commercial|-NC\b|-SA\b|ShareAlike")
# These four are proprietary, and other repositories carry copies without the licence file.
EXCLUDED_IDS = ("docx", "pdf", "pptx", "xlsx")
SHINGLE_WORDS, MAX_SIMILARITY = 5, 0.6


def git(clone, *args):
    done = subprocess.run(["git", "-C", clone, *args], capture_output=True)
    if done.returncode:
        sys.exit(f"{clone}: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def open_skills(clone, source, commit, options):
    """The record of each named SKILL.md at `commit` that does not state a licence other than an open one."""
    entries = (entry.split("\t", 1) for entry in git(clone, "ls-tree", "-rz", commit).split("\0") if entry)
    paths = [PurePosixPath(path) for mode, path in entries if mode.startswith("100")]
    licence_files = {path.parent: path for path in paths if LICENCE_FILE.fullmatch(path.name) and path.parent.parts}
    for path in (path for path in paths if path.name == "SKILL.md"):
        text = git(clone, "cat-file", "blob", f"{commit}:{path}")
        fields = split_frontmatter(text).fields
        name = as_text(fields.get("name"))
        licence = "" if "ignore-license-field" in options else as_text(fields.get("license"))
        if nearest := next((licence_files[folder] for folder in path.parents if folder in licence_files), None):
            licence = git(clone, "cat-file", "blob", f"{commit}:{nearest}")[:1000]
        # Every listed repository has an open licence, which covers a skill that states none.
        is_open = licence in ("", "LICENSE") or (
            OPEN_LICENCE.search(licence) and not RESTRICTED_LICENCE.search(licence)
        )
        skill_id = name if re.fullmatch(r"[\w-]+", name, re.A) else name_from_folder(name)
        if is_open and re.fullmatch(r"[\w-]{1,200}", skill_id) and skill_id.lower() not in EXCLUDED_IDS:
            yield {"id": skill_id, "name": name, "source": source, "path": str(path), "commit": commit, "text": text}


def shingles(text):
    """A hash for each run of five words in a skill's body."""
    words = re.findall(r"\w+", split_frontmatter(text).body.lower())
    return {crc32(" ".join(run).encode()) for run in zip(*(words[start:] for start in range(SHINGLE_WORDS)))}


def without_duplicates(skills):
    """`skills`, less each one whose id, or nearly whose body, an earlier one has."""
    ids, bodies_by_shingle = set(), defaultdict(list)
    for skill in skills:
        if skill["id"].lower() in ids:
            continue
        own = shingles(skill["text"])
        # Near-duplicates all but surely share one of their smallest hashes, so other pairs need no comparison.
        sample = sorted(own)[:16]
        others = {id(body): body for shingle in sample for body in bodies_by_shingle[shingle]}.values()
        if not any(len(own.intersection(body)) >= MAX_SIMILARITY * len(own.union(body)) for body in others):
            ids.add(skill["id"].lower())
            body = array("I", own)
            for shingle in sample:
                bodies_by_shingle[shingle].append(body)
            yield skill


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("clones", type=Path)
    parser.add_argument("--sources", type=Path, default=TOOLS / "corpus_sources.txt")
    args = parser.parse_args()
    prompts = (TOOLS / "training" / "subjects" / "typical.jsonl").read_text(encoding="utf-8").splitlines()
    typical = {name for line in prompts for name in json.loads(line)["gold"]}
    wanted = typical.union((TOOLS / "training" / "subjects" / "other.txt").read_text(encoding="utf-8").split())
    found = []
    for line in args.sources.read_text(encoding="utf-8").splitlines():
        if line.strip() and not line.startswith("#"):
            source, commit, *options = line.split()
            found += open_skills(args.clones / source, source, commit, options)
    # A skill that a prompt asks for must not lose to a copy under another name.
    found.sort(key=lambda skill: skill["id"] not in wanted)
    skills = sorted(without_duplicates(found), key=lambda skill: skill["id"].lower())
    ids = {skill["id"] for skill in skills}
    args.data.mkdir(parents=True, exist_ok=True)
    with gzip.open(args.data / "skills.jsonl.gz", "wt", encoding="utf-8") as lines:
        lines.writelines(json.dumps(skill) + "\n" for skill in skills)
    (args.data / "typical.txt").write_text("".join(f"{name}\n" for name in sorted(typical & ids)), encoding="utf-8")
    print(f"{len(skills):,} skills kept, {len(found) - len(skills):,} duplicates left out")
    print(f"{len(wanted & ids)} of the {len(wanted)} skills that tools/training/subjects needs were found")


if __name__ == "__main__":
    main()
