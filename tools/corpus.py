"""Reads a data folder. docs/benchmark-data.md describes its files, and how to rebuild them."""

import gzip
import json
from functools import cache


@cache
def read_skills(data):
    with gzip.open(data / "skills.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


@cache
def typical_ids(data):
    return frozenset((data / "typical.txt").read_text(encoding="utf-8").split())


def read_prompts(data, suite):
    with open(data / f"queries-{suite}.jsonl", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
