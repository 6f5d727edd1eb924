from support.library import KILN, TIDE_PROMPT, TIDES


def use(box, name, session):
    box.hook(
        "PostToolUse", session, tool_name="Skill", tool_input={"skill": "alias"}, tool_response={"commandName": name}
    )


def test_hints_and_uses_are_counted_per_session(box):
    for skill in (TIDES, KILN, ("idle", "Does nothing.")):
        box.add_skill(*skill)
    for session in "ab":
        box.prompt(TIDE_PROMPT, session=session)
    for name, session in ((TIDES[0], "a"), (TIDES[0], "a"), (TIDES[0], "c")):
        use(box, name, session)
    box.settle()  # A typed name counts only once the background job has indexed it.
    box.prompt("/kiln-firing cone 6")
    stats = box.json("stats")
    assert stats["skills"] == [
        {"name": "tide-table", "named": 2, "usedAfterHint": 1, "usedWithoutHint": 1},
        {"name": "kiln-firing", "named": 0, "usedAfterHint": 0, "usedWithoutHint": 1},
    ]
    assert stats["neverUsed"] == ["idle"] and "█" in box.run("stats").stdout


def test_a_skill_in_use_is_not_hinted(box):
    box.add_skill(*TIDES)
    use(box, TIDES[0], "s1")
    assert box.prompt(TIDE_PROMPT) == ""


def test_the_listing_estimate_is_near_what_the_real_client_was_seen_to_send(box):
    for number in range(120):
        box.add_skill(f"skill-name-{number:05}", "d" * 250)
    listing = box.json("stats")["listing"]
    for window, (chars, described) in {"1M": (29_963, 84), "200k": (8_661, 0)}.items():
        assert abs(listing["windows"][window]["chars"] - chars) < 300
        assert listing["windows"][window]["described"] == described
    assert listing["cuts"][0]["savesChars"]["1M"] > 21_000


def test_one_conversation_counts_once_however_many_subagents_it_starts(box):
    box.add_skill(*TIDES)
    call = {"tool_name": "Agent", "tool_input": {"prompt": TIDE_PROMPT}}
    assert all(box.hook("PreToolUse", **call) for _ in range(6))
    stats = box.json("stats")
    assert stats["skills"][0]["named"] == 1 and stats["ignored"] == []
    for _ in range(2):
        use(box, TIDES[0], "s1")
        box.hook("PreToolUse", **call)
    assert box.json("stats")["skills"] == [{"name": TIDES[0], "named": 1, "usedAfterHint": 1, "usedWithoutHint": 0}]
