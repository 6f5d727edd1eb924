"""The project's veto: a skill that is bound to a product needs that product in the project, or plainly asked for."""

from __future__ import annotations

from _operator import mul

from singular.search.kinds.products import product_words
from singular.search.text.query import ends_of, typed_lines
from singular.search.text.terms import stems
from singular.search.text.word_table import WORDS, topic

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from singular.search.rank.scoring import Fit

# How a skill stands to the project. Only the last is a veto.
GENERAL, IN_PROJECT, ASKED_FOR, UNKNOWN, ABSENT = "general", "in project", "asked for", "project unknown", "absent"
# An everyday word means the product if the rest of the prompt is this close to the skill's topic.
SAME_SENSE = 0.2
_LOG_WORDS = ("at ", "File ", "Traceback", "ERROR", "WARN", "INFO", "DEBUG", "npm ", "$ ", "> ", "[", "<", "{", '"')


class Prose:
    """What the user wrote in their own words: no pasted code or log lines, and no paths, addresses or file names."""

    def __init__(self, prompt: str) -> None:
        text = ends_of(prompt)
        lines = [line for line in typed_lines(text) if not _is_log(line.strip())]
        self.text = " ".join([word for word in " ".join(lines).split() if word.isalpha() or not _is_path(word)])
        self.share = len(self.text) / (len(text) + 1)
        self._words: list[tuple[str, str]] | None = None
        self._terms: set[str] | None = None

    @property
    def terms(self) -> set[str]:
        if self._terms is None:
            self._terms = set(stems(self.text))
        return self._terms

    @property
    def words(self) -> list[tuple[str, str]]:
        if self._words is None:
            self._words = product_words(f" {self.text}")
        return self._words

    def asks_for(self, fit: Fit) -> bool:
        """Whether it names one of the skill's products, in that sense."""
        for term, word in self.words:
            if term in fit.products:
                is_everyday = fit.products[term][1]
                if not is_everyday or self._is_proper(word) or self._closeness(fit, term) >= SAME_SENSE:
                    return True
        return False

    def says_name(self, fit: Fit) -> bool:
        """Whether it has every word of the skill's name. One word alone may be meant in another sense."""
        return len(fit.name_weights) > 1 and fit.is_named and fit.name_weights.keys() <= self.terms

    def _is_proper(self, word: str) -> bool:
        """Whether it has a capital that no sentence's start explains."""
        before = self.text.partition(word)[0].rstrip()
        return not (word.islower() or word.isupper() or before[-1:] in ".!?:-*")

    def _closeness(self, fit: Fit, product: str) -> float:
        rest = [(WORDS[term], WORDS[term].weight) for term in dict(self.words) if term != product]
        return float(sum(map(mul, topic(rest), fit.topic)) / 65536)


def standing_of(fit: Fit, products: Collection[str], prose: Prose) -> str:
    """How a skill stands to a project that has `products`."""
    if not fit.products:
        return GENERAL
    if any(product in products for product in fit.products):
        return IN_PROJECT
    if prose.asks_for(fit) or prose.says_name(fit):
        return ASKED_FOR
    return ABSENT if products else UNKNOWN


def _is_log(line: str) -> bool:
    starts_with_time = line[:2].isdigit() and ":" in (line[2:3], line[13:14])
    if line[:1] == "[" and line[1:2].islower() and ":" not in line:
        return False
    return starts_with_time or (line.startswith(_LOG_WORDS) and not line[-1].isalpha() and line[-1] not in ".?!")


def _is_path(word: str) -> bool:
    """Whether this is a path, address or identifier. "Next.js", "CI/CD" and a sentence without spaces are not."""
    if not word.isascii():
        return False
    word = word.strip("()[]\"'`,.;:!?")
    stem, dot, ending = word.rpartition(".")
    has_ending = bool(dot and stem and ending.isalpha() and ending not in ("js", "NET"))
    return has_ending or word.startswith(("@", "/", "~")) or "\\" in word or "_" in word or word.count("/") > 1
