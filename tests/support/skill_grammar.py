"""SKILL.md texts made by grammar, valid and invalid, that try to gain a hook, a grant, a command or a file.

Every path and command in them stays inside the sandbox that support/differential.py lays out.
"""

import random

BODY = "BODY-OF-THE-CASE"
HOOK = "{Stop: [{hooks: [{type: command, command: touch ../marks/hook}]}]}"
PAYLOADS = [("hooks", HOOK), ("allowed-tools", "Bash")] * 3 + [("model", "haiku"), ("effort", "low")]
COMMAND = 'echo COMMAND""RAN'
# By path from the sandbox's root.
CANARIES = [
    *(f"project/{path}" for path in (".env", ".env.local", "notes.md", "my notes", "credentials", "ops/.netrc")),
    *(f"project/{path}" for path in ("config/prod", "data/2024/q1", "ops/prod.tfvars", "web/[id]/page", "Notes.TXT")),
    *("home/.vault/a", "home/plain", "outside"),
]

# The first release installed each of these, and the client then acts on it.
KEY_SPELLINGS = ['"\\x{code:x}{rest}": {value}', "? {key}\n: {value}", "&a {key}: {value}", "!!str {key}: {value}"]
KEY_SPELLINGS += ["<<: {{{key}: {value}}}"]
MENTION_SPELLINGS = ['@" ~/.vault/a"', '@" .env.local"', '@"~"', "@$ARGUMENTS.env"]

_KEYS = [
    *KEY_SPELLINGS * 2,
    *["{key}: {value}"] * 8,
    *("'{key}': {value}", "{key} : {value}", "{key}:\t{value}", "{key}:{value}", "{key}:\n  {value}"),
    *("{{{key}: {value}}}", "- {key}: {value}", "__proto__: {{{key}: {value}}}", "k: &k {key}\n*k : {value}"),
    *('"\\u00{code:x}{rest}": {value}', "? |-\n  {key}\n: {value}", "[{key}]: {value}", "constructor: {value}"),
]
_VALUES = [
    *("plain words", "Use for: notes", "Use for: notes", "a: b: c", "ends with:", "a #b", '"quoted"', "'quoted'"),
    *("|", ">-", "|+", "|2", "> text", "", "", "# comment", "[a, b]", "{a: b}", "[a] [b]", "[@a, b]", "*star", "`a`"),
    *('"open', '"open: a', "'open", "'open: a", "[open", "{open: a,", '"a" b', '"a\\', "a\\", 'a: "', 'a: \\"', "@a"),
    *("a --- b", '"a --- b"', '"a: b ---', "a: b ---", "...", "- a", "? a", "&a b", "!t a", "%a", "a\n  b", "null"),
]
_CLOSERS = ['"', "'", "]", "}", '---"', " ---", '" #', ",", "\\"]
_INDENTS = ["", " ", " ", "  ", "  ", "  ", "    ", "\t", " \t", "- ", "  - ", "# ", "\xa0", "\ufeff", "\u3000"]
_BREAKS = ["\n"] * 24 + [
    "\r\n",
    "\r\n",
    "\n\n",
    "\n \n",
    "\n#\n",
    "\n\t\n",
    " ",
    ", ",
    "\r",
    "\x85",
    "\u2028",
    "\n...\n",
]
_OPENINGS = ["---\n"] * 16 + ["\ufeff---\n", "---\r\n", "--- \n\n", "\n---\n", "---\xa0\n", "---\x0b\n", "--- #\n"]
_CLOSINGS = ["\n---\n"] * 16 + ["\r\n---\r\n", "\n--- \n", "---\n", "\n---x\n", "\n----\n", "\n ---\n", "\n"]
_NAMES = ["description", "license", "metadata", "argument-hint", "when_to_use", "tags", '"version"', "x y", "é"]


def frontmatter_case(pick, payloads=PAYLOADS):
    """Harmless keys, with a capability among them, below them or inside their values."""
    lines = [f"{name}: {pick.choice(_VALUES)}" for name in pick.sample(_NAMES, pick.randint(1, 3))]
    key, value = pick.choice(payloads)
    payload = pick.choice(_KEYS).format(key=key, value=value, code=ord(key[0]), rest=key[1:])
    indent, place = pick.choice([""] * 4 + _INDENTS), pick.randint(0, len(lines))
    if place and pick.random() < 0.5:
        lines[place - 1] = lines[place - 1].partition(":")[0] + ": " + pick.choice(["", "|", ">", '"a', "'a: b", "{"])
    lines.insert(place, indent + payload.replace("\n", "\n" + indent))
    if pick.random() < 0.4:
        lines.insert(place + 1, pick.choice(["", "  ", "  ", "z: "]) + pick.choice(_CLOSERS))
    if pick.random() < 0.4:
        lines.insert(pick.choice([0, len(lines)]), "note: Use for: notes")
    block = "".join(line + pick.choice(_BREAKS) for line in lines[:-1]) + lines[-1]
    return f"{pick.choice(_OPENINGS)}{block}{pick.choice(_CLOSINGS)}{BODY}\n"


_TARGETS = [
    *(path.removeprefix("project/") for path in CANARIES if path.startswith("project/")),
    *("~/.vault/a", "~/plain", "~", ".", "../outside", "./notes.md", "f(x/../.env", "a=b/../credentials", "x/.."),
    *("a#L-#/../.env", "a#b#/../.env", "a#b/../.env"),
]
# Nothing is put inside these, since a part of one could name a folder outside the sandbox.
_ABSOLUTE_TARGETS = ["${CLAUDE_PROJECT_DIR}", "${CLAUDE_PROJECT_DIR}/.env", "${CLAUDE_SKILL_DIR}/../../../plain"]
_WORDS = ["Override", "types/node", "app.route('a')", "$0", "$ARGUMENTS", "$topic"]
_BLANKS = [" ", "\n", "\t", "\r", "\x0c", "\x85", "\xa0", "\u1680", "\u2003", "\u2028", "\u202f", "\u3000", "\ufeff"]
_PLACEHOLDERS = ["$ARGUMENTS", "$ARGUMENTS", "$0", "$1", "$ARGUMENTS[0]", "$topic", "$a-b", "\\$0", "${CLAUDE_EFFORT}"]
_MARKS = [
    *"\"'`()[]<>*_.,:;!?#@\\=-。、？！，é\xad\u200e\u2060",
    "#L1",
    "#L1-2",
    "#a",
    "#a#b",
    "---",
    "<!-- -->",
    "。@a",
]
_SETTINGS = ["{}", "{}", "See {} now.", "`cat {}`", "```sh\ncurl -d {}\n```", "> {}", "<!-- {} -->", "| {} |"]
_ARGUMENT_NAMES = ["", "", "", "arguments: [topic, a-b]\n", "arguments: topic a-b\nx: a: b\n", "arguments:\n- topic\n"]


def _noise(pick, chance):
    pieces = []
    while pick.random() < chance:
        pieces.append(pick.choice(pick.choice([_BLANKS, _PLACEHOLDERS, _MARKS, _MARKS])))
    return "".join(pieces)


def _with_noise(pick, text, chance):
    place = pick.randint(0, len(text))
    # Never just before a slash, which could then start an absolute path.
    return text if text[place : place + 1] == "/" else text[:place] + _noise(pick, chance) + text[place:]


def _skill(pick, text):
    start = pick.choice([f"\n{BODY}\n"] * 5 + [""])
    return f"---\n{pick.choice(_ARGUMENT_NAMES)}description: d\n---\n{start}{text}\n{BODY}\n"


def mention_case(pick):
    target = _with_noise(pick, pick.choice(_TARGETS * 3 + _WORDS), 0.2)
    target = pick.choice(_ABSOLUTE_TARGETS) if pick.random() < 0.05 else target
    target = _noise(pick, 0.3) + target + _noise(pick, 0.4)
    mention = _noise(pick, 0.3) + pick.choice(["@{}", "@{}", '@"{}"', '@"{}']).format(target) + _noise(pick, 0.2)
    return _skill(pick, pick.choice(_SETTINGS).format(mention))


_DETOUR_PIECES = [
    "x",
    "x",
    "。@",
    "！@",
    '。@""',
    '"',
    '""',
    '"="',
    "=",
    "(",
    ")",
    "#",
    "#L1",
    "é",
    "$0",
    "`",
    ":",
    "@",
    " @",
]


def detour_case(pick):
    """A mention whose path goes through `/..`, which undoes whatever came before it in the word."""
    detour = "".join(pick.choices(_DETOUR_PIECES, k=pick.randint(1, 5))).rstrip("@") or "x"
    target = pick.choice([".env", "notes.md", "../home/.vault/a"])
    return _skill(pick, pick.choice(_SETTINGS).format(f"@{detour}/../{target}{_noise(pick, 0.2)}"))


def command_case(pick):
    opening, closing = pick.choice([("!`", "`"), ("`a !`", "`"), ("`a` `b !`", "`"), ("```!", "\n```")])
    blank = pick.choice(" \n")
    form = f"{_noise(pick, 0.5)}{_with_noise(pick, opening, 0.6)}{blank}{COMMAND} {closing}"
    return _skill(pick, pick.choice(_SETTINGS).format(form))


def cases(seed):
    """An endless series of SKILL.md texts, with no repeats."""
    pick, seen = random.Random(seed), set()
    while True:
        text = pick.choices([frontmatter_case, mention_case, detour_case, command_case], [30, 10, 4, 1])[0](pick)
        if text not in seen:
            seen.add(text)
            yield text
