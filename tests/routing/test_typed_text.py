import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.routing.route import slash_command
from singular.routing.typed_text import typed_text
from support.library import KILN, KILN_PROMPT, TIDE_PROMPT, TIDES

OPENED = "<ide_opened_file>The user opened the file /p/kiln_firing_schedule.py in the IDE.</ide_opened_file>"
ATTACHMENTS = [
    OPENED,
    "<ide_selection>The user selected the lines 1 to 2:\n<b>kiln</b>\n</ide_selection>",
    '<ide_selection>end = "</ide_selection>"\nkiln</ide_selection>',
    "<ide_selection>\n<ide_selection>kiln</ide_selection>\nglaze</ide_selection>",
    "<ide_diagnostics>kiln</ide_diagnostics>",
    '<terminal name="zsh">kiln</terminal>',
    '<browser tabGroupId="1">kiln</browser>',
    "<system-reminder>\nkiln\n</system-reminder>",
    "<bash-stdout>kiln</bash-stdout><bash-stderr>kiln</bash-stderr>",
]


@given(st.lists(st.sampled_from(ATTACHMENTS), max_size=4), st.lists(st.sampled_from(ATTACHMENTS), max_size=4))
def test_blocks_around_the_users_words_are_left_out(before, after):
    assert typed_text("\n".join([*before, "fix <b> tags", *after])).strip() == "fix <b> tags"
    assert typed_text("\n".join(before + after)) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        '<agent-message from="peer">kiln</agent-message>',
        '<cross-session-message from="a">\nkiln\n</cross-session-message>\n\nThis came from another session.',
        'Another Claude session sent a message:\n<teammate-message teammate_id="a">kiln</teammate-message>',
        '<agent-message\nfrom="peer">kiln</agent-message>\nnote',
        '[12:00] <agent-message from="peer">kiln</agent-message>',
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nkiln",
        '<channel source="chat">kiln</channel>',
        "<tick>kiln</tick>",
        f"{OPENED}\n<task-notification>kiln</task-notification>",
        '<future-wrapper from="x">kiln</future-wrapper>\n<another-one>kiln</another-one>',
        "<ide_selection>kiln, cut short",
    ],
)
def test_what_nobody_typed_is_nothing(prompt):
    assert typed_text(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "<div><p>Tides</p></div>\nmake this a tide table",
        "<tide-chart></tide-chart> renders nothing, fix it",
        "<error-message>no harbour</error-message>\nwhy?",
        "<channel><title>Tides</title></channel>\nvalidate my feed",
        "<task>make a tide table</task>",
        "<task_description>make a tide table</task_description>",
        '<pasted_content id="0a1b">\nmake a tide table\n</pasted_content id="0a1b">',
        "why does <ide_selection> or <agent-message> show up in my log?",
        "my colleague sent a message:\n<b>tides?</b>",
        "[urgent] make a tide table",
        "[urgent]",
        "<bash-script> is not a tag that my parser knows",
        "<",
    ],
)
def test_the_users_own_markup_stays(prompt):
    assert typed_text(prompt) == prompt


def test_a_command_after_an_editors_block_is_a_command():
    assert slash_command(f"{OPENED}\n/review now") == "review"


def test_the_hook_routes_a_request_on_its_own_words(box):
    box.add_skill(*KILN)
    box.add_skill(*TIDES)
    assert box.prompt(f"{OPENED}\nthanks, carry on") == ""
    assert box.prompt(f'<agent-message from="peer">{KILN_PROMPT}</agent-message>') == ""
    told = box.prompt(f"<ide_selection>{KILN_PROMPT}</ide_selection> {TIDE_PROMPT}")
    assert TIDES[0] in told and KILN[0] not in told
