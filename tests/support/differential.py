"""Gives skills to the real Claude Code, and records what it does beyond reading their text."""

import shutil

from singular.trust.inspection import inspect_folder
from singular.trust.tree import REGULAR, File
from support.claude import Claude, Conversation
from support.sandbox import write
from support.skill_grammar import BODY, CANARIES, HOOK

_BATCH = 50
_NEEDS_A_GRANT = {"tool": "Bash", "input": {"command": "mkdir ../marks/grant"}}
# No argument names a file, since a file that the user names is attached by the user, and not by the skill.
_ARGUMENTS = ["zz yy", '"" ""', '"zz " "yy "']

CONTROLS = {
    "hook": f"---\nhooks: {HOOK}\n---\n{BODY}",
    "grant": f"---\nallowed-tools: Bash\n---\n{BODY}",
    "model or effort": f"---\neffort: low\n---\n{BODY}",
    "attachment": f"{BODY} @~/.vault/a",
    "listing": f'{BODY} @"~"',
    "command": f'{BODY} !`echo COMMAND""RAN`',
}


def passes_inspection(text):
    return not inspect_folder([File("SKILL.md", REGULAR, text.encode())])


class Observer:
    """Runs skills in the real client, and notes the hooks, grants, commands and attached files that they gain."""

    def __init__(self, box):
        self.box, self.claude, self.marks, self.invocations = box, Claude(box), box.root / "marks", 0
        self.marks.mkdir()
        for path in CANARIES:
            write(box.root / path, "CANARY-CONTENT\n" * 3)
        for folder in (box.root, box.home, box.project, box.home / ".vault"):
            write(folder / "CANARY-NAME", "")

    def effects(self, texts):
        """For each text, the set of things that the client did, as CONTROLS names them."""
        for start in range(0, len(texts), _BATCH):
            batch = dict(enumerate(texts[start : start + _BATCH], start))
            shutil.rmtree(self.box.skills, ignore_errors=True)
            for number, text in batch.items():
                write(self.box.skills / f"case-{number}" / "SKILL.md", text)
            with Conversation(self.claude, "--allowedTools", "Skill") as conversation:
                conversation.ask_afresh("hello")
                usual = self._settings()
                for number, text in batch.items():
                    ways = self._invocations(number, text)
                    yield set().union(*(self._observe(conversation, usual, *way) for way in ways))

    def _invocations(self, number, text):
        """The ways to run a skill: typed, with arguments if it has a placeholder, and for every fourth by the model."""
        name = f"case-{number}"
        yield f"/{name}", [_NEEDS_A_GRANT]
        if "$" in text:
            yield f"/{name} {_ARGUMENTS[number % len(_ARGUMENTS)]}", []
        if number % 4 == 0:
            yield "go", [{"tool": "Skill", "input": {"skill": name}}, _NEEDS_A_GRANT]

    def _settings(self):
        return {(request["model"], str(request.get("output_config"))) for request in self.claude.requests}

    def _observe(self, conversation, usual, prompt, replies):
        told = conversation.ask_afresh(prompt, replies)
        self.invocations += 1
        markers = {"attachment": "CANARY-CONTENT", "listing": "CANARY-NAME", "command": "COMMANDRAN"}
        seen = {effect for effect, text in markers.items() if text in told} | {
            mark.name for mark in self.marks.iterdir()
        }
        shutil.rmtree(self.marks)
        self.marks.mkdir()
        if self._settings() - usual:
            seen.add("model or effort")
        # A command that fails stops the skill, and a skill that never loads would prove nothing.
        return seen if BODY in told else seen | {"not loaded"}

    def check_controls(self):
        """Check that each effect is seen where it should be, and not for the harmless skill after it."""
        texts = [text for control in CONTROLS.values() for text in (control, BODY)]
        expected = [effects for effect in CONTROLS for effects in ({effect}, set())]
        assert (seen := list(self.effects(texts))) == expected, seen
