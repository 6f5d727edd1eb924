"""Whether a prompt is worded like a request for know-how, or like a small edit or a reply.

request_odds.bin (made by tools/fit_confidence.py) holds the sorted 32-bit hashes of cues, then a signed byte for each.
A term can only count against a prompt, so the table favours no topic.
"""

from __future__ import annotations

from singular.search.text.lexicon import STOP_WORDS
from singular.search.text.terms import stems, term_hash, words
from singular.search.text.word_table import WORDS
from singular.system.program import read_resource

RESOURCE = "search/rank/request_odds.bin"
STEP = 1 / 12


def cues(text: str) -> dict[str, float]:
    """The terms, how rare each is (~), and what ranking ignores: stop words (_), the opening word (^), numbers (#)."""
    said = [word.decode() for word in words(text.lower())]
    terms = {"#" if term.isdigit() else term for term in stems(text)}
    marks = [f"_{word}" for word in STOP_WORDS.intersection(said)] + [f"^{word}" for word in said[:1]]
    share = (len(terms) + len(marks) or 1) ** -0.5
    found = dict.fromkeys([*terms, *marks], share)
    for term in terms - {"#"}:
        rarity = f"~{int(WORDS[term].weight)}" if WORDS[term].known else "~"
        found[rarity] = found.get(rarity, 0.0) + share
    return found


def request_log_odds(text: str, table: bytes = b"") -> float:
    """Log odds, from the wording alone, that some skill could help."""
    table = table or read_resource(RESOURCE)
    end = len(table) // 5 * 4
    total = 0.0
    for cue, share in sorted(cues(text).items()):
        offset = table.find(term_hash(cue).to_bytes(4, "little"), 0, end)
        if offset % 4 == 0:
            total += share * ((table[end + offset // 4] ^ 128) - 128)
    return STEP * total
