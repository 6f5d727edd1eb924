"""Whether a prompt is worded like a request for know-how, or like a small edit or a reply.

chatter.bin (made by tools/fit_confidence.py) holds the sorted 32-bit hashes of cues, then a signed byte for each.
"""

from __future__ import annotations

from singular.routing.lexicon import STOP_WORDS
from singular.routing.terms import stems, term_hash, words
from singular.state.resources import read_resource

RESOURCE = "routing/chatter.bin"
STEP = 1 / 16


def cues(text: str) -> set[str]:
    """The terms, and what ranking ignores: stop words, the opening word, and whether there is a number."""
    said = [word.decode() for word in words(text.lower())]
    found = {"#" if term.isdigit() else term for term in stems(text)}
    found.update([f"_{word}" for word in STOP_WORDS.intersection(said)], [f"^{word}" for word in said[:1]])
    return found


def leaning(text: str, table: bytes = b"") -> float:
    """Log odds, from the wording alone, that some skill could help."""
    table = table or read_resource(RESOURCE)
    end = len(table) // 5 * 4
    found = cues(text)
    total = 0
    for cue in found:
        offset = table.find(term_hash(cue).to_bytes(4, "little"), 0, end)
        if offset % 4 == 0:
            total += (table[end + offset // 4] ^ 128) - 128
    return float(STEP * total / (len(found) or 1) ** 0.5)
