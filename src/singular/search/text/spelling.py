"""Corrects one-letter typos in topic words, which tools/make_word_table.py lists in spelling.bin."""

from __future__ import annotations

from singular.system.program import read_resource

RESOURCE = "search/text/spelling.bin"
# Shorter words are too often one letter away from another word.
MIN_LETTERS = 6


def corrected(term: str) -> str:
    """The listed term that `term` is a typo for, or `term`. The list has a line per initial, commonest first."""
    if len(term) < MIN_LETTERS or not (term.isascii() and term.isalpha()):
        return term
    line = read_resource(RESOURCE).split(b"\n")[ord(term[0]) - ord("a")].decode()
    for known in line.split():
        if (known[1] == term[1] or known[-1] == term[-1]) and -2 < len(known) - len(term) < 2 and _is_typo(term, known):
            return known
    return term


def _is_typo(typed: str, known: str) -> bool:
    """Whether one letter is dropped, added or changed, or two are swapped."""
    same = 0
    for first, second in zip(typed, known):
        if first != second:
            break
        same += 1
    typed, known = typed[same:], known[same:]
    swapped = typed[1::-1] + typed[2:]
    return typed[1:] in (known, known[1:]) or typed == known[1:] or swapped == known
