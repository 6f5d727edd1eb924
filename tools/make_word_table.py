"""Build words.bin and spelling.bin from a data folder's skills (needs numpy and scipy).

    python tools/make_word_table.py DATA_FOLDER

Weights come from all the skills. Vectors come from latent semantic analysis of the skills that no benchmark
prompt asks for and no benchmark library holds, so the benchmarks measure them on unseen skills.
After a change, raise FORMAT in search/index/segment.py and run tools/fit_relevance.py and tools/fit_router.py.
"""

import argparse
import string
from collections import Counter
from pathlib import Path

import numpy as np
from scipy import sparse

from corpus import library_ids, read_prompts
from fitting import PACKAGE
from fitting.examples import other_ids, skill_texts
from singular.search.index.profile import Counts
from singular.search.text import word_table
from singular.search.text.terms import term_hash

MIN_SKILLS = 3


def weight(skills, holding, naming):
    """A term's weight: its inverse document frequency, raised if skills are named after it."""
    rarity = np.log((skills + 1) / (holding + 0.5)) + 0.1
    return rarity**0.78 * (90 * (naming + 0.2) / (holding + 5)) ** 0.14


def vectors(presences, terms, weights):
    """Each term's topic vector, at two bits per dimension, after a rotation that spreads the variance evenly."""
    column = {term: number for number, term in enumerate(terms)}
    cells = [
        (share, row, column[term])
        for row, presence in enumerate(presences)
        for term, share in presence.items()
        if term in column
    ]
    shares, rows, columns = map(np.array, zip(*cells))
    matrix = sparse.csr_matrix((shares * weights[columns], (rows, columns)), shape=(len(presences), len(terms)))
    matrix = sparse.diags(1 / np.sqrt(matrix.multiply(matrix).sum(axis=1).A1 + 1e-9)) @ matrix
    squares, factors = np.linalg.eigh((matrix @ matrix.T).toarray())
    # The first factor is what all skills have in common.
    kept = slice(-2, -2 - word_table.DIMENSIONS, -1)
    factors = factors[:, kept] * np.sign(factors[:, kept].sum(axis=0))
    random = np.random.RandomState(0)
    found = matrix.T @ factors * squares[kept] ** -0.375
    unseen = ~found.any(axis=1)
    found[unseen] = random.normal(size=(unseen.sum(), word_table.DIMENSIONS))
    found = _unit(_unit(found) - _unit(found).mean(axis=0))
    rotation = np.linalg.qr(random.normal(size=(word_table.DIMENSIONS,) * 2))[0]
    codes = np.clip(np.floor(found @ rotation * word_table.DIMENSIONS**0.5) + 2, 0, 3).astype(np.uint8)
    return codes[:, ::4] << 6 | codes[:, 1::4] << 4 | codes[:, 2::4] << 2 | codes[:, 3::4]


def _unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def table(terms, weights, codes):
    entries = sorted(zip(map(term_hash, terms), np.rint(weights / word_table.WEIGHT_STEP), map(bytes, codes)))
    slots = [hashed >> 32 - word_table.DIRECTORY_BITS for hashed, _, _ in entries]
    directory = np.searchsorted(slots, range(2**word_table.DIRECTORY_BITS + 1)).astype("<u2").tobytes()
    rows = [hashed.to_bytes(4, "little") + bytes([int(min(steps, 255))]) + code for hashed, steps, code in entries]
    return directory + b"".join(rows)


def spelling_list(terms, naming):
    topical = [term for term in terms if naming[term] and len(term) >= word_table.MIN_TYPO_LETTERS - 1]
    topical = [term for term in topical if term.isascii() and term.isalpha()]
    lines = [" ".join(term for term in topical if term[0] == initial) for initial in string.ascii_lowercase]
    return "\n".join(lines).encode()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    counts = {name: Counts(text) for name, text in skill_texts(data).items()}
    presences = {name: skill.presence() for name, skill in counts.items()}
    holding = Counter(term for presence in presences.values() for term in presence)
    naming = Counter(term for skill in counts.values() for term in set(skill.name))
    terms = [term for term in holding if holding[term] >= MIN_SKILLS and (not term.isdigit() or len(term) == 3)]
    terms.sort(key=lambda term: (-holding[term], term))
    weights = np.array([weight(len(counts), holding[term], naming[term]) for term in terms])
    asked_for = {
        name for suite in ("authors", "skillsbench") for row in read_prompts(data, suite) for name in row["gold"]
    }
    held_out = asked_for | library_ids(data) | other_ids()
    codes = vectors([presences[name] for name in presences if name not in held_out], terms, weights)
    (PACKAGE / word_table.RESOURCE).write_bytes(table(terms, weights, codes))
    (PACKAGE / word_table.SPELLING_RESOURCE).write_bytes(spelling_list(terms, naming))
    print(f"{len(terms):,} terms; vectors from {len(counts.keys() - held_out):,} skills")


if __name__ == "__main__":
    main()
