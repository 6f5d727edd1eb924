"""Recognises the kinds of work that a prompt asks for, from its wording in any language."""

from __future__ import annotations

from singular.search.kinds import KINDS
from singular.search.kinds.linear_model import LinearModel
from singular.search.text.terms import is_unspaced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from singular.search.kinds.linear_model import Features

WORK_MODEL = LinearModel("search/kinds/work.bin")
# A request for know-how on some subject is scored like a kind of work, though no skill is inferred to serve it.
SUBJECT = "subject"
NEEDS = (*KINDS, SUBJECT)
# What else a prompt may be: an answer to the agent, a small edit, a question, not in English.
FORMS = ("reply", "edit", "question", "foreign")
HEAD_BYTES, TAIL_BYTES = 450, 250
_DIGITS_AND_MARKS = b"123456789" + bytes([*range(33), *b'"#$%&()*+,-./:;<=>@[\\]^_`{|}~\x7f'])
_PLAIN = bytes.maketrans(_DIGITS_AND_MARKS, b"0" * 9 + b" " * (len(_DIGITS_AND_MARKS) - 9))


class Work:
    """Log odds for each of `NEEDS` that a skill is clearly `wanted`, and that one is at least `welcome`.

    `is_assent` says that the prompt only agrees to what was proposed, as "yes, do it" does.
    """

    def __init__(self, prompt: str) -> None:
        log_odds = WORK_MODEL.log_odds(work_features(prompt))
        self.wanted = dict(zip(NEEDS, log_odds))
        self.welcome = dict(zip(NEEDS, log_odds[len(NEEDS) :]))
        self.forms = dict(zip(FORMS, log_odds[2 * len(NEEDS) :]))
        self.is_assent = log_odds[-1] > 0


def work_features(prompt: str) -> Features:
    """The words of the prompt's two ends, their beginnings, their pairs, the outermost ones, and the length."""
    tokens = _tokens(prompt.strip())
    found = set(tokens)
    for word in map(bytes.decode, list(found)):
        found.update([f"{word[:letters]}-".encode() for letters in (3, 6) if len(word) >= letters])
    found.update(map(b" ".join, zip(tokens, tokens[1:])))
    if not prompt.isascii():
        # Two characters of an unspaced script are often but one word.
        runs = zip(tokens, tokens[1:], tokens[2:])
        found.update([b" ".join(run) for run in runs if all(is_unspaced(token.decode()[0]) for token in run)])
    found.update([b"^" + token for token in tokens[:2]], [b"$" + token for token in tokens[-1:]])
    found.add(b"#%d" % min(len(prompt).bit_length(), 11))
    return [((len(found) + 20) ** -0.5, found)]


def _tokens(prompt: str) -> list[bytes]:
    if len(data := prompt[: HEAD_BYTES + TAIL_BYTES + 1].encode("utf-8", "replace")) > HEAD_BYTES + TAIL_BYTES:
        data = data[:HEAD_BYTES] + b" " + prompt[-TAIL_BYTES:].encode("utf-8", "replace")[-TAIL_BYTES:]
    if not data.isascii():
        data = _folded(data.decode("utf-8", "ignore")).encode()
    return data.lower().replace(b"?", b" ? ").replace(b"!", b" ! ").translate(_PLAIN, b"'").split()


def _folded(text: str) -> str:
    """The text without case or accents, and with each character of an unspaced script as a word."""
    from unicodedata import category, normalize

    text = normalize("NFKC", text).casefold().replace("’", "'")
    plain = {}
    for character in set(text):
        if character.isascii():
            continue
        if category(character)[0] not in "LMN":
            plain[ord(character)] = " "
        elif is_unspaced(character):
            plain[ord(character)] = f" {character} "
        else:
            plain[ord(character)] = normalize("NFD", character)[0]
    return text.translate(plain)
