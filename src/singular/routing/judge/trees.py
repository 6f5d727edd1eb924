"""Boosted decision trees, read from a shipped file. tools/fit_router.py makes the files.

The file is one `marshal` value: the features' names, and the trees. A tree is a leaf's log odds, or a tuple of a
feature's place, a threshold, and the trees for the values up to it and above it.
"""

from __future__ import annotations

import marshal

from singular.search.kinds.linear_model import probability
from singular.system.program import read_resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any


class Trees:
    """The model in `resource`, which is read at first use."""

    def __init__(self, resource: str) -> None:
        self.resource = resource
        self._features: list[str] = []
        self._trees: list[Any] = []

    def load(self, data: bytes) -> None:
        self._features, self._trees = marshal.loads(data)

    def chance(self, evidence: Mapping[str, float]) -> float:
        """A feature that `evidence` lacks is 0."""
        if not self._trees:
            self.load(read_resource(self.resource))
        values, log_odds = [evidence.get(name, 0.0) for name in self._features], 0.0
        for node in self._trees:
            while type(node) is tuple:
                feature, threshold, up_to, above = node
                node = above if values[feature] > threshold else up_to
            log_odds += node
        return probability(log_odds)
