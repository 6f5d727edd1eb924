"""Whether a description says enough for any prompt to match it."""

from __future__ import annotations

from singular.search.text.terms import stems
from singular.search.text.word_table import WORDS

# Words that could describe any skill. Some are rare in real descriptions, and so have a high weight.
_FILLER = """
anything assist assistant assistance basic common description different everything general generic good handle help
helper helpful lots many misc miscellaneous need placeholder purpose replace several simple skill something stuff task
tbd thing todo tool use useful user utility variety various whatever work claude agent
"""
# About two words of a trade, or one name of a product.
MIN_WEIGHT = 2.5


def is_vague(description: str) -> bool:
    return sum(WORDS[term].weight for term in set(stems(description)).difference(stems(_FILLER))) < MIN_WEIGHT
