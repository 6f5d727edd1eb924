"""The user's own words in a prompt. The host marks the rest only by the tags and lines that it puts around it."""

from __future__ import annotations

# A prompt that opens with one of these is another's message, and the text after its closing tag is the host's.
_ENVELOPES = (
    *(
        f"<{tag}{end}"
        for tag in (
            "agent-message",
            "cross-session-message",
            "teammate-message",
            "task-notification",
            "mcp-resource-update",
            "mcp-polling-update",
            "remote-review",
            "fork-boilerplate",
            "webhook-payload",
            "command-name",
            "command-message",
        )
        for end in "> \n"
    ),
    '<channel source="',
    '<event nonce="',
    '<wake reason="',
    '<relay from="',
    "Another Claude session sent a message",
    "A peer session sent a message",
    "The coordinator sent a message while you were working",
    "Activity was observed in the bound conversation",
    "[SYSTEM NOTIFICATION",
    "[Cross-session ",
)
# Blocks that go before or after the user's words, each at the start of a line: the editor's, the shell's, the host's.
_ATTACHMENTS = (
    "<ide_",
    "<system-reminder",
    "<system-note",
    "<local-command-",
    "<bash-input>",
    "<bash-std",
    "<bash-exit-code>",
    '<terminal name="',
    '<browser tabGroupId="',
    "<browser_instruction>",
    "<artifact-view-context",
    "<artifact-start-context",
    "<launch-selected-element>",
    "<mobile-simulator-selected-element",
)
_MAX_BLOCKS = 100
_MAX_TAG_CHARS = 100
# A hook asks several times about one prompt, which may be megabytes long.
_last = [("", "")]


def typed_text(prompt: str) -> str:
    """The prompt without what the host added; "" if nobody typed any of it."""
    asked, answer = _last[0]
    if asked is not prompt:
        answer = _typed_text(prompt)
        _last[0] = (prompt, answer)
    return answer


def _typed_text(prompt: str) -> str:
    text = _without_attachments(prompt.lstrip()).lstrip()
    # A short note in brackets, such as a time, may come before the tag.
    opening = text[:1000].partition("]")[2].lstrip() if text.startswith("[") else text
    return "" if text.startswith(_ENVELOPES) or opening.startswith(_ENVELOPES) or _is_only_wrappers(opening) else text


def _without_attachments(text: str) -> str:
    kept: list[str] = []
    start = position = 0
    while len(kept) < _MAX_BLOCKS:
        if not text.startswith(_ATTACHMENTS, position):
            position = text.find("\n<", position) + 1
            if not position:
                return "".join([*kept, text[start:]])
            continue
        kept.append(text[start:position])
        start = position = _end_of_block(text, position) or len(text)
        while text.startswith(" ", position):
            position += 1
    return "".join(kept)


def _is_only_wrappers(text: str) -> bool:
    # Nearly all the host's wrappers have a hyphen in their name. Pasted markup has a request outside its tags.
    for _ in range(_MAX_BLOCKS):
        tag = _tag_at(text, 0) if text.startswith("<") else ""
        is_wrapper = tag[:1].islower() and ("-" in tag or tag == "tick")
        if not (is_wrapper and (end := _end_of_block(text, 0))):
            return False
        text = text[end:].lstrip()
        if not text:
            return True
    return False


def _tag_at(text: str, position: int) -> str:
    words = text[position + 1 : position + _MAX_TAG_CHARS].partition(">")[0].split(None, 1)
    return words[0] if words else ""


def _end_of_block(text: str, position: int) -> int:
    """The block's end, or 0. Selected code may hold the closing tag, so the last before the next such block counts."""
    tag = _tag_at(text, position)
    closing = f"</{tag}>"
    first = text.find(closing, position)
    if first < 0:
        return 0
    following = text.find(f"<{tag}", first)
    return text.rfind(closing, first, following if following >= 0 else len(text)) + len(closing)
