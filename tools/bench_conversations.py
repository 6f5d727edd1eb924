"""Measure routing on real conversations, cross-validated (needs numpy, scipy and lightgbm).

    python tools/bench_conversations.py DATA_FOLDER [--keep FOLDER] [--chart docs/routing.svg]

For each fifth of the repositories, the router is fitted again without them and put in a copy of the committed plugin,
whose prompt hook then gets their conversations. For the unseen library it is fitted without `lifecycle`'s skills and
repositories. --keep leaves each such plugin in FOLDER, with the list of its repositories.
"""

import argparse
import shutil
import tempfile
import zipfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from conversation_scores import Outcome, measures, report
from corpus import library_ids, read_conversations, read_projects, read_skills, repository_folds
from fitting import REPOSITORY
from fitting.libraries import FOLDS
from fitting.router import fit_router
from routing_chart import chart
from singular.config.context import Context
from singular.state.history import History
from support.sandbox import Sandbox, write


def plugin_with(files, folder):
    """A copy of the committed plugin that has these models."""
    shutil.copytree(REPOSITORY / "plugin", folder, dirs_exist_ok=True)
    with (
        zipfile.ZipFile(REPOSITORY / "plugin/singular.pyz") as old,
        zipfile.ZipFile(folder / "singular.pyz", "w") as new,
    ):
        for member in old.infolist():
            new.writestr(member, files.get(member.filename.partition("/singular/")[2]) or old.read(member))
    return folder


def hints_of(environment, row):
    events = History(environment, row["conversation"]).events
    return [(event.subject, event.scores["confidence"]) for event in events if event.kind == "hint"]


def replay(data, plugin, library, rows, sensitivity):
    """Each row's `Outcome`, from the hook in a skeleton of its repository."""
    with tempfile.TemporaryDirectory() as scratch:
        box, projects = Sandbox(scratch, plugin), {}
        box.config(mode="local", sensitivity=sensitivity)
        for skill in read_skills(data):
            if skill["id"] in library_ids(data, library):
                write(box.skills / skill["id"] / "SKILL.md", skill["text"])
        environment = Context(str(box.project), in_host=True, variables=box.environment()).environment
        for row in rows:
            if row["repo"] not in projects:
                project = projects[row["repo"]] = box.root / f"project{len(projects)}"
                (project / ".git").mkdir(parents=True)
                for path, text in read_projects(data)[row["repo"]].items():
                    write(project / path, text.encode(errors="replace"))
                box.run("route", "index", cwd=project)
            before = len(hints_of(environment, row))
            box.prompt(row["prompt"], session=row["conversation"], cwd=projects[row["repo"]])
            hints = dict(hints_of(environment, row)[before:])
            yield Outcome(row["conversation"], row["lang"], row[library]["gold"], row[library]["ok"], hints)
        box.close()


def held_out(data, library, repos, folder):
    """The outcomes in `repos` for each sensitivity, from a router that was fitted without them."""
    rows = read_conversations(data)
    left_out = library_ids(data, library) if library == "lifecycle" else frozenset()
    plugin = plugin_with(fit_router(data, [row for row in rows if row["repo"] not in repos], left_out), folder)
    write(folder / "repos.txt", "\n".join(sorted(repos)))
    tested = [row for row in rows if row["repo"] in repos and library in row]
    levels = ("normal", "quiet", "eager") if library == "typical" else ("normal",)
    return {level: list(replay(data, plugin, library, tested, level)) for level in levels}


def measure(data, folder):
    """The outcomes of each setting, by its title."""
    rows = read_conversations(data)
    folds = repository_folds(rows, FOLDS)
    parts = [("typical", {repo for repo in folds if folds[repo] == fold}) for fold in range(FOLDS)]
    parts.append(("lifecycle", {row["repo"] for row in rows if "lifecycle" in row}))
    with ProcessPoolExecutor() as pool:
        jobs = [pool.submit(held_out, data, *part, folder / f"{part[0]}-{at}") for at, part in enumerate(parts)]
        *typical, unseen = [job.result() for job in jobs]
    outcomes = {level: [outcome for fold in typical for outcome in fold[level]] for level in typical[0]}
    return {
        "150 skills": outcomes["normal"],
        "An unseen library": unseen["normal"],
        "Not in English": [outcome for outcome in outcomes["normal"] if outcome.language != "en"],
        "quiet": outcomes["quiet"],
        "eager": outcomes["eager"],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--chart", type=Path, help="also write the results as an SVG chart")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        results = measure(args.data, (args.keep or Path(scratch)).resolve())
    print(*report(results), sep="\n")
    if args.chart:
        args.chart.write_text(chart({title: measures(found) for title, found in results.items()}), encoding="utf-8")


if __name__ == "__main__":
    main()
