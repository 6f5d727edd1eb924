"""The libraries and projects in which the labelled prompts are routed while fitting."""

import tempfile
from functools import cache
from pathlib import Path
from random import Random
from zlib import crc32

from corpus import library_ids, read_projects, read_prompts
from fitting.examples import other_ids, skill_texts, subject_rows
from singular.config.context import Context
from singular.library.project.survey import survey_project
from singular.search.index.profile import SkillText
from support.sandbox import write
from support.segments import segment_of

FOLDS = 5


def fold_of(row):
    return row.get("fold", crc32(row["prompt"].encode()) % FOLDS)


def library_of(data, ids):
    return segment_of(skill_texts(data)[name] for name in sorted(ids))


@cache
def surveyed_projects(data):
    """Each repository's `Project`."""
    projects = {}
    with tempfile.TemporaryDirectory() as scratch:
        for number, (repo, files) in enumerate(read_projects(data).items()):
            folder = Path(scratch, str(number))
            (folder / ".git").mkdir(parents=True)
            for path, text in files.items():
                write(folder / path, text.encode(errors="replace"))
            context = Context(str(folder), in_host=False, variables={"HOME": f"{scratch}/home"})
            projects[repo] = survey_project(context, reuse=False, on_disk=False)
    return projects


def _keep_only(segment, names):
    segment.dead = {doc for doc, record in enumerate(segment.records()) if record.decode() not in names}


def _drawn(random, names, size, gold=()):
    """`size` of `names`, drawn by lot but for one that the prompt wants."""
    wanted = list(gold[:1])
    return {*wanted, *random.sample(sorted(set(names) - set(gold)), size - len(wanted))}


def _joined(random, plain, asking):
    """Several everyday prompts as one, from one fold; every fourth has a request among them."""
    for number in range(400):
        fold = number % FOLDS
        parts = random.sample([row for row in plain if fold_of(row) == fold], random.randint(2, 8))
        if number % 4 == 0:
            parts = [*parts[:3], random.choice([row for row in asking if fold_of(row) == fold])]
            random.shuffle(parts)
        gold = [name for part in parts for name in part["gold"]]
        yield {"prompt": "\n".join(part["prompt"] for part in parts), "gold": gold, "fold": fold}


def _with_paths(random, plain, names):
    """Everyday prompts that name a file, whose path has the words of a skill's name."""
    for row in random.sample(plain, 300):
        words = random.choice(names).split("-")
        path = f"{random.choice(['src', 'docs', '@app', '~/work'])}/{random.choice('/-_').join(words)}"
        path += random.choice(["/README.md", "/index.ts", ".py", ".md", "/config.json"])
        parts = random.sample([row["prompt"], path], 2)
        yield {"prompt": " ".join(parts), "gold": [], "fold": fold_of(row)}


def subject_trials(data, left_out=frozenset()):
    """The written requests for subjects, each as its group, its row, and the segment that is its library just then."""
    random, texts, ids = Random(0), skill_texts(data), sorted(library_ids(data))
    asking, quiet, authors = subject_rows("typical"), subject_rows("none"), read_prompts(data, "authors")
    named = [row for row in asking if row["kind"] == "named"]
    plain = [row for row in quiet if row["kind"] != "near-miss"]
    typical = library_of(data, ids)
    foreign = [{**row, "gold": []} for row in authors if row["source"].startswith(("NVIDIA", "dotnet"))]
    bare = (SkillText(name, texts[name].description.split(". ")[0]) for name in ids)
    tiny = (SkillText(row["id"], row["description"]) for row in subject_rows("tiny-skills"))
    for group, rows, segment in (
        ("typical", asking + quiet, typical),
        ("joined", _joined(random, plain, named), typical),
        ("paths", _with_paths(Random(1), plain, ids), typical),
        ("long, skill absent", foreign, typical),
        ("other", subject_rows("other") + quiet[::2], library_of(data, other_ids() - left_out)),
        ("no bodies", named + quiet[1::2], segment_of(bare)),
        ("tiny", subject_rows("tiny") + quiet[::4], segment_of(tiny)),
        ("pool", authors + plain, library_of(data, texts.keys() - left_out)),
    ):
        yield from ((group, row, segment) for row in rows)
    for size in (20, 5):
        for row in asking + quiet:
            _keep_only(typical, _drawn(random, ids, size, row["gold"]))
            yield f"{size} skills", row, typical
        for row in asking:
            _keep_only(typical, _drawn(random, set(ids) - set(row["gold"]), size))
            yield "skill absent", {**row, "gold": []}, typical
