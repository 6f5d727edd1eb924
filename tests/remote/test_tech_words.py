import pytest

from singular.remote.catalogue.tech_words import tech_words


@pytest.mark.parametrize(
    "prompt, expected",
    [
        ("port this from Vue.js to React.js.", ["vue", "react"]),
        ("ReactJS, Next.js and Node.js", ["react", "nextjs", "nodejs"]),
        ("Vue3 on python3.12, behind Auth0", ["vue", "python", "auth0"]),
        ("fix billing.js and react.json in 2026", []),
    ],
)
def test_names_count_as_people_spell_them(prompt, expected):
    assert tech_words(prompt) == expected
