"""Fit the models in search/kinds/ and routing/judge/ (needs numpy, scipy and lightgbm).

    python tools/fit_router.py DATA_FOLDER

They are fitted on the data folder's conversations, skills and authors' prompts, and on tools/training. Its typical,
long and SkillsBench prompts are not used. Nothing is drawn without a seed, so a second run writes the same files.
"""

import argparse
from pathlib import Path

from corpus import read_conversations
from fitting import PACKAGE
from fitting.router import fit_router


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for resource, content in fit_router(data, read_conversations(data)).items():
        (PACKAGE / resource).write_bytes(content)
        print(f"{resource}: {len(content):,} bytes")


if __name__ == "__main__":
    main()
