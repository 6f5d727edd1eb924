"""The table of hosts. Each row has a module or package of the same name in hosts/, which says all the rest.

A row holds only what must be known before that module can be imported.
"""

# name: (the variable that moves the host's folder, a key that only this host's hook events have)
HOST_TABLE = {
    "claude": ("CLAUDE_CONFIG_DIR", ""),
    "codex": ("CODEX_HOME", "turn_id"),
    "cursor": ("", ""),
    "hermes": ("HERMES_HOME", ""),
    "gemini": ("", ""),
}
DEFAULT_HOST = "claude"
HOST_VARIABLES = tuple(variable for variable, _ in HOST_TABLE.values() if variable)
