"""A prompt, or one passage of it, as weighted terms."""

from __future__ import annotations

import sys

from singular.routing.terms import pair_hashes
from singular.routing.word_table import WORDS, topic

# Of a longer prompt only the two ends are read: that is where people put the request.
END_CHARS = 1_500
MAX_PASSAGE_CHARS = 160
# A request comes early more often than late, so a term's weight falls slowly with its place.
PLACE_DECAY = 0.1


class Query:
    __slots__ = ("_topic", "features", "mass", "text", "weights")

    def __init__(self, text: str, terms: list[str]) -> None:
        self.text = text
        self.weights: dict[str, float] = {}
        for place, term in enumerate(terms):
            if term not in self.weights:
                self.weights[term] = WORDS[term].weight * (place / 4 + 1) ** -PLACE_DECAY
        self.mass = sum(self.weights.values())
        # By hash: the term or pair, its weight, and the hash as a profile spells it.
        self.features: dict[int, tuple[str, float, bytes]] = {}
        hashes = [WORDS[term].hash for term in terms]
        for hashed, first, second in zip(pair_hashes(hashes), terms, terms[1:]):
            self._add(hashed, f"{first} {second}", (self.weights[first] + self.weights[second]) / 2)
        for term, weight in self.weights.items():
            self._add(WORDS[term].hash, term, weight)
        self._topic: list[int] = []

    def _add(self, hashed: int, label: str, weight: float) -> None:
        self.features[hashed] = (label, weight, hashed.to_bytes(4, sys.byteorder))

    def topic(self) -> list[int]:
        if not self._topic:
            self._topic = topic([(WORDS[term], weight) for term, weight in self.weights.items()])
        return self._topic


def ends_of(prompt: str) -> str:
    if len(prompt) <= 2 * END_CHARS:
        return prompt
    prompt = prompt.strip()
    return prompt if len(prompt) <= 2 * END_CHARS else f"{prompt[:END_CHARS]}\n{prompt[-END_CHARS:]}"


def passages(text: str) -> list[str]:
    """The lines of the text, and the sentences of long lines. Fenced code asks for nothing, so it is left out."""
    parts = text.split("```")
    found = []
    for line in "\n".join(parts[::2] if len(parts) % 2 else parts).splitlines():
        if len(line) > MAX_PASSAGE_CHARS:
            for mark in (". ", "? ", "! ", "; ", "。"):
                line = line.replace(mark, "\n")
        for sentence in line.split("\n"):
            is_run_on = len(sentence) > 2 * MAX_PASSAGE_CHARS
            found += (
                [sentence[: MAX_PASSAGE_CHARS // 2], sentence[-MAX_PASSAGE_CHARS // 2 :]] if is_run_on else [sentence]
            )
    return [passage for passage in found if passage.strip()]
