"""Splits text into terms, the same way for prompts and skills.

A term is a whole word, so `key` never matches "keyboard". Case, accents and endings are dropped, a short form is
replaced by the long one, and an identifier gives its parts too. Unspaced scripts give pairs of characters.
"""

from __future__ import annotations

from sys import intern
from zlib import crc32

from singular.search.text.stemmer import stem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

_ENGLISH = """
a about after again all also am an and any are aren as at be because been being both but by can cannot cant could
couldn d did didn didnt do does doesn doesnt doing don dont each either for from had has have having he her here him
his how i id if im in into is isn isnt it its itself ive just let lets ll m may me might much must my no nor not now
of off ok okay on onto or other our ours out over own please pls re s same shall she should so some such t than that
thats the their them then there theres these they theyre this those to too up us ve very via w was wasn we were what
whats when where whether which while who whom whose why will with within won wont would yes yet you youre your yours
"""
# German, Spanish, French, Portuguese, Italian and Russian, less the words that mean something in English.
_OTHERS = """
aber auch auf aus bitte das dass dem den der des diese diesen dieser ein eine einen einer fur ich ist mal mir mit
nicht noch ob oder sich sie soll und von wie wir zu zum zur al como con de del el en es esa ese eso esta este esto
favor la las lo los mi para pero por que se su un una y au aux avec ce ces cette dans du est et il je le les mon ne
nous pas pour qui sur une vous da dos em essa esse nao o uma um che della di gli per questa questo в во да для же и из
или как к мне на не но о по с то что это эта этот я
"""
STOP_WORDS = frozenset(f"{_ENGLISH} {_OTHERS}".split())

SPELLED_WITH_SYMBOLS = (
    (b"C++", b"cpp "), (b"c++", b"cpp "), (b"C#", b"csharp "), (b"c#", b"csharp "), (b"F#", b"fsharp "),
    (b".NET", b" dotnet"), (b" .net", b" dotnet"), (b"A/B", b"ab"), (b"a/b", b"ab"),
    (b"Next.js", b"nextjs"), (b"next.js", b"nextjs"), (b"Three.js", b"threejs"), (b"three.js", b"threejs"),
)  # fmt: skip

# "_" joins the words of a long form. File extensions stand for their language.
_SHORT_FORMS = """
k8s=kubernetes kube=kubernetes db=database dbs=database postgresql=postgres psql=postgres pg=postgres mongo=mongodb
js=javascript jsx=react tsx=react_typescript ts=typescript py=python rb=ruby rs=rust kt=kotlin cs=csharp sh=bash
tf=terraform yml=yaml golang=go nodejs=node reactjs=react vuejs=vue sklearn=scikit_learn pr=pull_request
prs=pull_request repo=repository repos=repository config=configuration configs=configuration doc=documentation
docs=documentation env=environment envs=environment dep=dependency deps=dependency lib=library libs=library
pkg=package app=application apps=application auth=authentication authn=authentication authz=authorization
perf=performance prod=production dev=development infra=infrastructure spec=specification specs=specification
a11y=accessibility i18n=internationalization l10n=localization o11y=observability otel=opentelemetry
gha=github_actions gh=github tdd=test_driven_development ml=machine_learning msg=message dir=directory func=function
fn=function param=parameter params=parameter arg=argument args=argument var=variable vars=variable vuln=vulnerability
vulns=vulnerability stats=statistics viz=visualization img=image colour=color colours=color behaviour=behavior
analyse=analysis analyze=analysis analyzing=analysis analyzes=analysis analyzer=analysis optimise=optimize
optimisation=optimize visualise=visualize organise=organize localisation=localization licence=license
"""
_pairs = iter(_SHORT_FORMS.replace("=", " ").split())
ALIASES = dict(zip(_pairs, _pairs))

MAX_WORD = 40  # Anything longer is a hash or encoded data.
_PUNCTUATION = bytes([*range(48), *b":;<=>?@[\\]^_`{|}~\x7f"])
_SEPARATORS = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION))
_SHAPES = b"0" * 65 + b"A" * 26 + b"0" * 6 + b"a" * 26 + b"0" * 133


class Memo(dict):  # type: ignore[type-arg]
    """A bounded cache of `compute`. A hit is a plain dict look-up, which is quicker than any call."""

    def __init__(self, compute: Callable[[Any], object], limit: int) -> None:
        self._compute, self._limit = compute, limit

    def __missing__(self, key: object) -> object:
        if len(self) > self._limit:
            self.clear()
        return self.setdefault(key, self._compute(key))


def _word_terms(word: bytes) -> tuple[str, ...]:
    spaced = _ascii_terms(word.decode()) if word.isascii() else _unicode_terms(word.decode())
    return tuple(map(intern, spaced.split()))


WORD_TERMS: dict[bytes, tuple[str, ...]] = Memo(_word_terms, 200_000)


def words(text: str) -> list[bytes]:
    data = text.encode("utf-8", "replace")
    for spelling, word in SPELLED_WITH_SYMBOLS:
        data = data.replace(spelling, word)
    return data.translate(_SEPARATORS).split()


def stems(text: str) -> list[str]:
    """The terms of `text`, in order, without stop words."""
    return [term for terms in map(WORD_TERMS.__getitem__, words(text)) for term in terms]


def term_hash(term: str) -> int:
    return crc32(term.encode())


def term_hashes(terms: Iterable[str]) -> list[int]:
    return list(map(crc32, map(str.encode, terms)))


def pair_hashes(hashes: list[int]) -> list[int]:
    return [first >> 1 ^ second for first, second in zip(hashes, hashes[1:])]


def _term(word: str) -> str:
    if word in STOP_WORDS or len(word) > MAX_WORD:
        return ""
    long_form = ALIASES.get(word)
    return " ".join(map(stem, long_form.split("_"))) if long_form else stem(word)


def _ascii_terms(word: str) -> str:
    lower = word.lower()
    if word == lower:
        return _term(word)
    whole = " ".join(WORD_TERMS[lower.encode()])
    if word[1:].islower() or word.isupper() or not whole or lower in ALIASES:
        return whole
    parts = _identifier_parts(word)
    if len(parts) == 1:
        return whole
    return " ".join([whole, *[term for part in parts if len(part) > 2 for term in WORD_TERMS[part.lower().encode()]]])


def _identifier_parts(word: str) -> list[str]:
    """`parseHTTPHeader` as parse, HTTP and Header."""
    shape = word.encode().translate(_SHAPES)
    cuts = [i for i in range(1, len(word)) if shape[i - 1 : i + 1] == b"aA" or shape[i - 1 : i + 2] == b"AAa"]
    return [word[start:end] for start, end in zip([0, *cuts], [*cuts, len(word)])]


def is_unspaced(character: str) -> bool:
    """Thai, kana, Han and Hangul, whose words run together or take particles."""
    return "\u0e00" <= character <= "\u0eff" or "\u3040" <= character <= "\ud7af" or character >= "\U00020000"


def _unicode_terms(word: str) -> str:
    from unicodedata import category, normalize

    letters = []
    previous = False
    for character in normalize("NFKC", word):
        unspaced = is_unspaced(character)
        if unspaced != previous:
            letters.append(" ")
        previous = unspaced
        if category(character)[0] not in "LMN":
            letters.append(" ")
        elif unspaced or character.isascii():
            letters.append(character)
        else:
            letters += [part for part in normalize("NFD", character.casefold()) if not "\u0300" <= part <= "\u036f"]
    terms: list[str] = []
    for run in "".join(letters).split():
        if run.isascii():
            terms.append(_ascii_terms(run))
        elif is_unspaced(run[0]):
            terms += [run[i : i + 2] for i in range(max(1, len(run) - 1))]
        else:
            terms.append(_term(run.casefold()))
    return " ".join(terms)
