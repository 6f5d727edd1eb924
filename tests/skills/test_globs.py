import fnmatch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.skills.globs import name_matches, path_matches


@given(st.text("ab*?", max_size=6), st.text("ab", max_size=8))
def test_names_match_as_fnmatch_says(pattern, name):
    assert name_matches(pattern, name) == fnmatch.fnmatchcase(name, pattern)


@pytest.mark.parametrize(
    "pattern, path, expected",
    [
        ("**/hub/**", "hub/a/SKILL.md", True),
        ("**/hub/**", "x/y/hub/SKILL.md", True),
        ("**/hub/**", "hubs/SKILL.md", False),
        ("internal/*/draft-*", "internal/a/draft-1.md", True),
        ("internal/*/draft-*", "internal/a/b/draft-1.md", False),
        ("old/**.md", "old/a/b/SKILL.md", True),
        ("old/**.md", "new/a.md", False),
        ("a?/b", "a//b", False),
    ],
)
def test_paths(pattern, path, expected):
    assert path_matches(pattern, path) is expected
