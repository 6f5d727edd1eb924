"""Adding one value to another program's JSON, TOML or YAML, and taking it out again, as pure functions of the text.

Taking out what was added gives back the same bytes. Each edit is read back, and refused unless it changed that one
value and nothing else.
"""
