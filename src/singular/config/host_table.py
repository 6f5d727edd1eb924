"""The table of hosts. Each row has a module or package of the same name in hosts/, which says all the rest.

A row holds only what must be known before that module can be imported.
"""

# name: the variable that moves the host's folder
HOST_TABLE = {
    "claude": "CLAUDE_CONFIG_DIR",
    "codex": "CODEX_HOME",
    "cursor": "",
    "hermes": "HERMES_HOME",
    "gemini": "GEMINI_CLI_HOME",
    "copilot": "COPILOT_HOME",
    "opencode": "XDG_CONFIG_HOME",
    "pi": "PI_CODING_AGENT_DIR",
    "qwen": "QWEN_HOME",
}
DEFAULT_HOST = "claude"
# Names the host to the server, for a client that does not.
HOST_NAME_VARIABLE = "SINGULAR_HOST"
# The others that run the Claude Code plugin: a key that its events lack, and a variable that their hooks get.
# The variable alone would also mark a Claude Code that was started from that host's shell.
PLUGIN_HOSTS = {
    "codex": ("turn_id", ""),
    "qwen": ("timestamp", "QWEN_PROJECT_DIR"),
    "copilot": ("timestamp", "COPILOT_CLI"),
}
# Under a host that sets one of these variables, these files of a project set variables too.
VARIABLE_FILES = {
    "GEMINI_CLI": (".env", ".gemini/.env"),
    "GEMINI_PROJECT_DIR": (".env", ".gemini/.env"),
    "QWEN_CODE_SESSION_ID": (".env", ".qwen/.env", ".qwen/settings.json"),
}
HOST_VARIABLES = (*filter(None, HOST_TABLE.values()), "OPENCODE_CONFIG", "OPENCODE_CONFIG_DIR")
