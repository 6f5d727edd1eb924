"""A prompt, or one passage of it, as weighted terms."""

from __future__ import annotations

from singular.search.text.terms import pair_hashes
from singular.search.text.word_table import WORDS, topic

# Of a longer prompt only the two ends are read: that is where people put the request.
END_CHARS = 1_500
MAX_PASSAGE_CHARS = 160
# A request comes early more often than late, so a term's weight falls slowly with its position.
PLACE_DECAY = 0.1


class Query:
    def __init__(self, text: str, terms: list[str]) -> None:
        self.text = text
        self.weights: dict[str, float] = {}
        for place, term in enumerate(terms):
            if term not in self.weights:
                self.weights[term] = WORDS[term].weight * (place / 4 + 1) ** -PLACE_DECAY
        self.mass = sum(self.weights.values())
        # Each term and each adjacent pair, with its hash as a profile stores it.
        self.keys = [(term, weight, WORDS[term].hash.to_bytes(4, "little")) for term, weight in self.weights.items()]
        pairs = zip(terms, terms[1:], pair_hashes([WORDS[term].hash for term in terms]))
        self.pair_keys = [(first, second, key.to_bytes(4, "little")) for first, second, key in dict.fromkeys(pairs)]
        self._topic: list[int] = []

    def topic(self) -> list[int]:
        if not self._topic:
            self._topic = topic([(WORDS[term], weight) for term, weight in self.weights.items()])
        return self._topic


def ends_of(prompt: str) -> str:
    if len(prompt) <= 2 * END_CHARS:
        return prompt
    prompt = prompt.strip()
    return prompt if len(prompt) <= 2 * END_CHARS else f"{prompt[:END_CHARS]}\n{prompt[-END_CHARS:]}"


def typed_lines(text: str) -> list[str]:
    """The lines that are not pasted code. A request may share the first or the last line with some."""
    parts = text.split("```")
    lines = [line for line in "\n".join(parts[::2] if len(parts) % 2 else parts).splitlines() if line.strip()]
    return [line for number, line in enumerate(lines, 1) if number in (1, len(lines)) or not _is_code(line)]


def _is_code(line: str) -> bool:
    if line.lstrip().startswith(("- ", "* ")):
        return False
    return line.startswith(("  ", "\t", "# ", "//")) or line.rstrip().endswith((";", "{", "}", "):")) or " = " in line


def passages(lines: list[str]) -> list[str]:
    """Split into short lines, the sentences of long ones, and the two ends of very long sentences."""
    found = []
    for line in lines:
        if len(line) > MAX_PASSAGE_CHARS:
            for mark in (". ", "? ", "! ", "; ", "。"):
                line = line.replace(mark, "\n")
        for sentence in filter(str.strip, line.split("\n")):
            half = MAX_PASSAGE_CHARS // 2
            found += [sentence[:half], sentence[-half:]] if len(sentence) > 2 * MAX_PASSAGE_CHARS else [sentence]
    return found
