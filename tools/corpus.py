"""Reads a data folder. docs/benchmark-data.md describes its files, and how to rebuild them."""

import gzip
import json
from collections import Counter
from functools import cache

LIBRARIES = ("typical", "lifecycle")


def _rows(path):
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@cache
def read_skills(data):
    return _rows(data / "skills.jsonl.gz")


@cache
def library_ids(data, library="typical"):
    return frozenset((data / f"{library}.txt").read_text(encoding="utf-8").split())


@cache
def read_conversations(data):
    return _rows(data / "conversations.jsonl.gz")


@cache
def read_projects(data):
    """Each repository's skeleton, as the text of each path."""
    return {row["repo"]: row["files"] for row in _rows(data / "projects.jsonl.gz")}


def repository_folds(rows, count):
    """A fold for each repository, so that the folds have about as many prompts each."""
    sizes, folds = [0] * count, {}
    for repo, size in sorted(Counter(row["repo"] for row in rows).items(), key=lambda item: (-item[1], item[0])):
        folds[repo] = sizes.index(min(sizes))
        sizes[folds[repo]] += size
    return folds


def read_prompts(data, suite):
    with open(data / f"queries-{suite}.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
