"""The rows of docs/limits.md. Each value is read from the constant that enforces it."""

import importlib

# (what, the constant below `singular.`, its unit, what happens past it)
ROWS = [
    ("A skill file", "skills.skill.MAX_SKILL_BYTES", "bytes", "skipped, with its cause"),
    ("A skill's name", "skills.reading.MAX_NAME_CHARS", "characters", "skipped, with its cause"),
    ("Frontmatter", "skills.frontmatter.MAX_FRONTMATTER_CHARS", "characters", "not read, with a warning"),
    ("Nesting in frontmatter", "skills.yaml_subset.MAX_DEPTH", "levels", "read key by key, with a warning"),
    ("YAML aliases in frontmatter", "skills.yaml_subset.MAX_ALIASES", "", "read key by key, with a warning"),
    ("Depth below a root", "skills.scanning.MAX_DEPTH", "folders", "not entered, with its cause"),
    ("Markdown files in a root", "skills.scanning.MAX_FILES", "", "the walk stops, with its cause"),
    ("Folders with no skill in a root", "skills.scanning.MAX_EMPTY_FOLDERS", "", "the walk stops, with its cause"),
    (
        "Folders searched for packages",
        "library.project.subprojects.MAX_FOLDERS",
        "",
        "the search stops, with its cause",
    ),
    ("That search's time", "library.project.subprojects.MAX_SECONDS", "seconds", "the search stops, with its cause"),
    ("Packages with skills", "library.project.subprojects.MAX_SUBPROJECTS", "", "the search stops, with its cause"),
    ("A hook's event, prompt included", "hooks.main.MAX_EVENT_BYTES", "bytes", "nothing is added"),
    ("Config, pins, install records, a lock", "system.json_files.MAX_JSON_BYTES", "bytes", "refused"),
    ("A rules file", "config.rules.MAX_RULES_BYTES", "bytes", "none of it counts, with a message"),
    ("Rules in it", "config.rules.MAX_RULES", "", "the same"),
    ("A rule's phrase or path", "config.rules.MAX_RULE_CHARS", "characters", "the same"),
    ("What a path's braces expand to", "skills.file_patterns.MAX_ALTERNATIVES", "paths", "the path does nothing"),
    ("Each end of a prompt, for rules", "routing.rule_matching.END_CHARS", "characters", "the middle is not matched"),
    ("Matching a project's rules", "routing.rule_matching.MAX_PROJECT_MILLISECONDS", "ms", "the rest are not tried"),
    ("Skills that they set off at once", "routing.rule_matching.MAX_PROJECT_CHECKS", "", "the rest are not named"),
    ("Phrases, or paths, that a skill declares", "skills.declarations.MAX_DECLARED", "", "the rest are ignored"),
    ("A line of a transcript", "hosts.claude.transcripts.MAX_LINE_BYTES", "bytes", "skipped, and counted"),
    ("Prompts listed by `eval --history`", "routing.replay.MAX_PROMPTS_KEPT", "", "the last are listed; all count"),
    ("A `--batch` or `eval` file", "commands.framework.prompt_files.MAX_INPUT_BYTES", "bytes", "refused"),
    ("A reference", "trust.references.MAX_REFERENCE_CHARS", "characters", "refused"),
    ("A third-party skill", "trust.tree.MAX_TREE_BYTES", "bytes", "refused"),
    ("Its files", "trust.tree.MAX_FILES", "", "refused"),
    ("One of its documents", "trust.tree.MAX_DOCUMENT_BYTES", "bytes", "withheld; as SKILL.md, refused"),
    ("A path in it", "trust.tree.MAX_PATH_CHARS", "characters", "refused"),
    ("A name in such a path", "trust.tree.MAX_NAME_BYTES", "bytes", "withheld by `load`; refused by `add`"),
    ("Depth of such a path", "trust.tree.MAX_PATH_DEPTH", "folders", "refused"),
    ("Names on the way to a link's end", "remote.sources.repository_links.MAX_LINK_STEPS", "", "it stays a link"),
    ("Skills in a repository", "remote.sources.git_skills.MAX_SKILLS_IN_REPOSITORY", "", "refused"),
    ("One git fetch", "remote.transport.git_process.MAX_FETCH_BYTES", "bytes", "stopped"),
    ("Its time", "remote.transport.git_process.MAX_GIT_SECONDS", "seconds", "stopped, as a timeout"),
    ("Fetching for `/singular add`", "commands.remote.shared.MAX_CHAT_SECONDS", "seconds", "stopped, as a timeout"),
    ("A registry answer", "remote.sources.registry.MAX_ANSWER_BYTES", "bytes", "refused"),
    ("Sources", "remote.sources.registered.MAX_SOURCES", "", "refused"),
    ("Skills in a lock", "remote.installed.lock_file.MAX_LOCKED_SKILLS", "", "refused"),
    ("A pack", "remote.sources.packs.MAX_PACK_BYTES", "bytes", "refused"),
    ("Skills in a pack", "remote.sources.packs.MAX_PACK_SKILLS", "", "refused"),
    ("A pack's index", "remote.sources.packs.MAX_INDEX_BYTES", "bytes", "refused"),
    ("An MCP message", "mcp.protocol.MAX_MESSAGE_BYTES", "bytes", "an error; the server goes on"),
    ("Messages in a batch", "mcp.protocol.MAX_BATCH_MESSAGES", "", "an error"),
    ("Tool calls waiting", "mcp.calls.MAX_WAITING_CALLS", "", "further input waits"),
    ("Their size, together", "mcp.calls.MAX_WAITING_BYTES", "bytes", "further input waits"),
    ("A bundled file served", "serving.details.MAX_FILE_BYTES", "bytes", "refused"),
    ("Folders that a model adds", "serving.configure.MAX_TOOL_FOLDERS", "", "refused"),
    ("Nesting of composite skills", "serving.invoke.plan.MAX_COMPOSITE_DEPTH", "levels", "refused before any runs"),
    ("Steps of a composite skill", "serving.invoke.plan.MAX_COMPOSITE_STEPS", "", "refused before any runs"),
    ("A script's input", "serving.invoke.process.MAX_INPUT_BYTES", "bytes", "refused"),
    ("A script's output, per stream", "serving.invoke.sandbox.MAX_OUTPUT_BYTES", "bytes", "cut"),
    ("A host's config file", "setup.wiring.MAX_HOST_FILE_BYTES", "bytes", "left alone"),
    ("An archive given to `update`", "setup.release.MAX_ARCHIVE_BYTES", "bytes", "refused"),
]


def _amount(constant, unit):
    module, _, name = constant.rpartition(".")
    value = getattr(importlib.import_module(f"singular.{module}"), name)
    return f"{value >> 20:,} MiB" if unit == "bytes" and not value % 2**20 else f"{value:,} {unit}".strip()


def limits_page():
    rows = [f"| {what} | {_amount(constant, unit)} | {outcome} |\n" for what, constant, unit, outcome in ROWS]
    return "".join(["| What | Limit | Past it |\n|---|--:|---|\n", *rows])
