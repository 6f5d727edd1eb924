"""What a prompt asks for, in the light of the turns before it and of the project."""

from __future__ import annotations

from singular.routing.judge.veto import Prose
from singular.search.kinds import KINDS
from singular.search.kinds.linear_model import probability
from singular.search.kinds.work import Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

MAX_KINDS = 3
MIN_WELCOME = 0.08
# What is left of a kind's score after each turn, and how much of that a bare reply inherits.
FADING, INHERITED = 0.6, 0.3
# The work that usually comes just before a kind: a "yes" to a plan asks for it to be carried out.
COMES_AFTER = {"plan": "design", "execute": "plan", "review-reply": "review", "pr": "commit"}


class Reading:
    """`earlier` is the `memory` of the turn before, or None on the first. `products` are the project's.

    `welcome` has the chance that a skill for each kind of work is welcome, and `kinds` those worth a search.
    """

    def __init__(self, prompt: str, earlier: Mapping[str, float] | None, products: Collection[str]) -> None:
        self.prompt, self.products = prompt, products
        self.is_first, self.earlier = earlier is None, earlier or {}
        self.work, self.prose = Work(prompt), Prose(prompt)
        self.welcome = {kind: probability(self.work.welcome[kind]) for kind in KINDS}
        inherited = INHERITED * probability(self.work.forms["reply"])
        likely = {kind: self.welcome[kind] + inherited * sum(self.before(kind)) for kind in KINDS}
        self.kinds = [kind for kind in sorted(likely, key=likely.__getitem__)[::-1] if likely[kind] >= MIN_WELCOME]
        del self.kinds[MAX_KINDS:]

    def before(self, kind: str) -> tuple[float, float]:
        """How strongly earlier turns asked for this kind, and for the one that leads to it."""
        return self.earlier.get(kind, 0.0), self.earlier.get(COMES_AFTER.get(kind, ""), 0.0)

    def memory(self) -> dict[str, float]:
        """All that the next turn learns of this one."""
        scores = {kind: max(chance, FADING * self.earlier.get(kind, 0.0)) for kind, chance in self.welcome.items()}
        return {kind: score for kind, score in scores.items() if score >= MIN_WELCOME}
