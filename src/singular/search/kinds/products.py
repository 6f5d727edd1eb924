"""Terms for languages, frameworks and products, made the same way for skills, projects and prompts."""

from __future__ import annotations

from singular.search.text.terms import WORD_TERMS, is_unspaced, words

# Products whose first word names another product.
_COMPOUNDS = {b"react native": "reactnative", b"github actions": "githubactions", b"google cloud": "gcp"}


def product_words(text: str) -> list[tuple[str, str]]:
    """Each word that could name a product, as its term and its spelling. No word is split: SwiftUI is not Swift."""
    found: list[tuple[str, str]] = []
    previous = b""
    if not text.isascii():
        # In a script without spaces, a product's name touches the words around it.
        text = text.translate({ord(character): " " for character in set(text) if is_unspaced(character)})
    for word in words(text.replace(".js", "js")):
        if compound := _COMPOUNDS.get((previous + b" " + word).lower()):
            found[-1] = compound, f"{previous.decode()} {word.decode()}"
        elif terms := WORD_TERMS[word.lower()]:
            found.append((terms[0], word.decode()))
        previous = word
    return found
