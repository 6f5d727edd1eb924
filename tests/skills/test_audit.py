import pytest
from hypothesis import given
from hypothesis import strategies as st

from singular.config.settings_table import SETTINGS
from singular.skills.audit import audit_body, audit_script, invalid_patterns

PATTERNS = SETTINGS["security.auditPatterns"][0]


def verdict(language, code, target="scripts"):
    return audit_body(f"Intro\n\n```{language}\n{code}\n```\n", PATTERNS, target)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "eval(text)"),
        ("PY title=x", "run(command, shell=True)"),
        ("python", "data = base64.b64decode(blob)"),
        ("python", 'print(f"{eval(text)}")'),
        ("python", 'print(f"{table["a"] + table["b" if "" else ""] + "" + eval(x)}")'),
        ("python", "# eval(a)\nname = 'unterminated"),
        ("python", "x = '#'; exec(code)"),
        ("python", "import builtins as b\nb.eval(text)"),
        ("python", "__builtins__.exec(text)"),
        ("js", "// eval(text)"),
        ("js", "window.eval(text)"),
        ("js", "run(...eval(text))"),
        ("js", "require('child_process').exec(command)"),
        ("php", "shell_exec($command);"),
        ("bash", "python -c 'eval(input())'"),
        ("bash", "grep x file; python -c 'eval(input())'"),
        ("bash", "grep 'eval(' $(ls)"),
        ("bash", "grep 'eval(' <(ls)"),
        ("bash", "grep 'eval(' file\necho \"$(date)\""),
        ("bash", "grep 'eval(' file\necho 'unterminated"),
        ("bash", "grepper 'eval('"),
    ],
)
def test_code_that_matches_is_a_hit(language, code):
    assert "matches the audit pattern" in verdict(language, code)


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("python", "model.eval()"),
        ("python", "import builtins\nmodel.eval()"),
        ("python", "ast.literal_eval(text); retrieval(query)"),
        ("python", "def eval(self): pass"),
        ("python", "# never eval(text), it's unsafe"),
        ("python", "banned = ['eval(', \"shell=True\", r'exec(', '\\'eval(']"),
        ("python", '"""\nAvoid eval(text).\n"""'),
        ("python", "if'eval(' in text: pass"),
        ("js", "const found = /a/.exec(text)"),
        ("bash", "# don't\ngrep -rn 'eval(' src | rg \"shell=True\""),
        ("console", "$ git grep -n \\\n  'exec('"),
        ("text", "eval(text)"),
        ("", "eval(text)"),
    ],
)
def test_mentions_and_methods_are_no_hit(language, code):
    assert verdict(language, code) == ""


@pytest.mark.parametrize(
    "body",
    [
        "~~~python\neval(x)\n~~~",
        "```python\r\neval(x)\r\n```\r\n",
        "```python\neval(x)",
        "````python\n```\neval(x)\n````",
        "1. ```sh\n   eval(x)\n   ```",
        "> ```sh\n> eval(x)\n> ```",
        "```inline``` text\n```python\neval(x)\n```",
    ],
)
def test_fences_as_people_write_them(body):
    assert audit_body(body, PATTERNS, "scripts")


def test_prose_counts_only_for_the_target_all():
    body = "```python\npass\n```\nNever call eval(x)."
    assert audit_body(body, PATTERNS, "scripts") == ""
    assert audit_body(body, PATTERNS, "all") == "its text matches the audit pattern eval\\( at line 4 of the body"
    assert verdict("python", "# eval(x)", "all")
    assert verdict("python", "model.eval()", "all") == ""


def test_a_users_own_pattern_matches_methods_too():
    assert audit_body("```py\nos.system(x)\n```", [r"system\("], "scripts")
    assert audit_body("```py\nmodel.eval()\n```", [r"\.eval\("], "scripts")


def test_invalid_patterns_are_dropped_and_the_rest_still_apply():
    patterns = ["(", "", r"(?<verb>curl) -k"]
    assert invalid_patterns(patterns) == ["("]
    assert "curl" in audit_body("```sh\ncurl -k x\n```", patterns, "scripts")
    assert audit_body("```sh\nls\n```", patterns, "scripts") == ""


def test_a_script_is_read_in_the_language_of_its_extension():
    assert audit_script("# eval(x)\n", "main.PY", PATTERNS, "scripts") == ""
    assert audit_script("\neval(x)", "a.py", PATTERNS, "scripts") == "a.py matches the audit pattern eval\\( at line 2"


@given(st.lists(st.sampled_from(["'", '"', "#", "\\", "\n", "`", "$(", "grep ", "f", "{", ".", "eval(", " ", ";"])))
def test_the_target_all_finds_whatever_the_target_scripts_finds(parts):
    for language in ("python", "sh"):
        assert verdict(language, "".join(parts), "all") or not verdict(language, "".join(parts))
