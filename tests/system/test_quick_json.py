import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.system import quick_json

values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(values)
def test_it_writes_and_reads_what_json_does(value):
    assert quick_json.dumps(value) == json.dumps(value, separators=(",", ":"))
    assert quick_json.loads(json.dumps(value, indent=1, ensure_ascii=False).encode()) == value


@given(st.text('{}[]",:1-.e \n\\tnul', max_size=12))
def test_it_refuses_what_json_refuses(text):
    try:
        expected = json.loads(text)
    except ValueError:
        with pytest.raises(ValueError):
            quick_json.loads(text.encode())
    else:
        assert quick_json.loads(text.encode()) == expected


@pytest.mark.parametrize("value", [float("inf"), -float("inf"), float("nan"), b"x", {"a"}, {1: 2}, object()])
def test_it_refuses_to_write_what_is_not_json(value):
    with pytest.raises(ValueError):
        quick_json.dumps({"key": [value]})
