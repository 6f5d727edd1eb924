"""What a prompt asks for, in the light of the turns before it and of the project."""

from __future__ import annotations

from math import log

from singular.routing.judge.veto import Prose
from singular.search.kinds import KINDS
from singular.search.kinds.linear_model import probability
from singular.search.kinds.work import Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

MAX_KINDS = 3
# A kind is searched for, and remembered, from this chance up.
MIN_WELCOME = 0.12
# What is left of a kind's score after each turn.
FADING = 0.6
# A prompt tells of a failure if a skill for diagnosing is welcome with this chance.
FAILURE_TOLD = 0.45
# The work that usually comes just before a kind.
COMES_AFTER = {"plan": "design", "execute": "plan", "review-reply": "review", "pr": "commit"}


class Reading:
    """`earlier` is the `memory` of the turn before, or None on the first. `products` are the project's.

    `welcome` has the chance that a skill for each kind of work is welcome, and `kinds` those worth a search.
    """

    def __init__(self, prompt: str, earlier: Mapping[str, float] | None, products: Collection[str]) -> None:
        self.prompt, self.products = prompt, products
        self.is_first, self.earlier = earlier is None, earlier or {}
        self.work, self.prose = Work(prompt), Prose(prompt)
        if self.work.is_assent:
            self._inherit()
        self.welcome = {kind: probability(self.work.welcome[kind]) for kind in KINDS}
        self.is_second_report = min(self.welcome["diagnose"], self.earlier.get("diagnose", 0.0)) >= FAILURE_TOLD
        likeliest = sorted(KINDS, key=self.welcome.__getitem__, reverse=True)[:MAX_KINDS]
        self.kinds = [kind for kind in likeliest if self.welcome[kind] >= MIN_WELCOME]

    def _inherit(self) -> None:
        """Read "yes, do it" as asking for the work that came before, or for a plan to be carried out."""
        kind = max(KINDS, key=lambda kind: self.earlier.get(kind, 0.0))
        if chance := min(self.earlier.get(kind, 0.0), 0.99):
            kind = "execute" if kind == "plan" else kind
            for scores in (self.work.wanted, self.work.welcome):
                scores[kind] = max(scores[kind], log(chance / (1 - chance)))

    def before(self, kind: str) -> tuple[float, float]:
        """How strongly earlier turns asked for this kind, and for the one that leads to it."""
        return self.earlier.get(kind, 0.0), self.earlier.get(COMES_AFTER.get(kind, ""), 0.0)

    def memory(self) -> dict[str, float]:
        """All that the next turn learns of this one."""
        scores = {kind: max(chance, FADING * self.earlier.get(kind, 0.0)) for kind, chance in self.welcome.items()}
        return {kind: score for kind, score in scores.items() if score >= MIN_WELCOME}
