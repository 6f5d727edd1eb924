"""Lets a user at a terminal choose among a repository's skills."""

from __future__ import annotations

import re
import shutil

from singular.commands.framework.call import Console, columns
from singular.remote.actions.offers import Offer
from singular.remote.actions.selection import Selector
from singular.system.errors import SingularError
from singular.system.text import one_line
from singular.trust.references import Reference

_QUESTION = "Which ones? Numbers (1 3-5), names, globs or `all`:"
_MIN_DESCRIPTION_CHARS = 40


def pick(console: Console, place: Reference, offers: list[Offer]) -> list[Offer]:
    taken = max(len(offer.reference.skill) for offer in offers) + len(str(len(offers))) + 7
    room = max(shutil.get_terminal_size().columns - taken, _MIN_DESCRIPTION_CHARS)
    rows = [[number, one.reference.skill, one_line(one.description, room)] for number, one in enumerate(offers, 1)]
    text = f"{place} has {len(offers):,} skills:\n{columns(rows, indent='  ')}"
    while (
        words := re.sub(r"(?<=[0-9])\s*[-–]\s*(?=[0-9])", "-", console.ask(text, _QUESTION)).replace(",", " ").split()
    ):
        if words in (["q"], ["quit"]):
            break
        meant = {word: _meant(word, offers) for word in words}
        if all(meant.values()):
            return [offer for found in meant.values() for offer in found]
        text = f'"{one_line(next(word for word in words if not meant[word]), 80)}" is not in the list.'
    raise SingularError(f"nothing was chosen from {place}")


def _meant(word: str, offers: list[Offer]) -> list[Offer]:
    if numbers := re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", word):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        if 1 <= first <= last <= len(offers):
            return offers[first - 1 : last]
    return [offer for offer in offers if word.lower() == "all" or Selector(None, word).fits(offer.names)]
