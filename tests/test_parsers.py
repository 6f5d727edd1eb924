"""Any damage to a valid input gives a result or a refusal. tools/fuzz.py runs the same checks for much longer."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.parser_targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_gives_a_result_or_a_refusal(name):
    check, seeds, tokens = TARGETS[name]
    piece = st.sampled_from([token.encode() for token in tokens]) | st.binary(max_size=2)

    @settings(max_examples=3 * settings.default.max_examples)
    @given(st.sampled_from(seeds()), st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 6), piece), max_size=5))
    def damaged(data, edits):
        for position, removed, inserted in edits:
            position %= len(data) + 1
            data = data[:position] + inserted + data[position + removed :]
        check(data)

    damaged()
