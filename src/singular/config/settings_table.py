"""Every setting, declared once. Checks, `singular config` and the manual's table derive from this."""

from __future__ import annotations

MODES = ("off", "local", "suggest", "auto")
LOG_LEVELS = ("debug", "info", "warn", "error")
CONFIG_VERSION = "1.0"

# A kind is a name that settings_checks.py knows, or a tuple of the allowed words.
# key: (default, kind, meaning)
SETTINGS: dict[str, tuple[object, str | tuple[str, ...], str]] = {
    "version": (CONFIG_VERSION, "version", "The format of this file."),
    "mode": ("suggest", MODES, "What the prompt hook does; see `singular mode`."),
    "maxLocalSkills": (3, "count", "Most skills hinted for one prompt."),
    "contextBudgetChars": (2000, "count", "Most characters of hints added to one prompt."),
    "sensitivity": ("normal", ("quiet", "normal", "eager"), "How sure the router must be to give a hint."),
    "mutedSkills": ([], "strings", "Names or globs never hinted, though listed and served; see `singular mute`."),
    "showHints": (True, "flag", "Show you one line for each hint that the model gets."),
    "subagentRouting": (True, "flag", "Append a hint to the task of each subagent."),
    "stackDetection": (True, "flag", "Tell the model the project's stack, and let it rank and veto skills."),
    "allowlist": (
        ["anthropics", "vercel-labs", "microsoft", "multica-ai"],
        "strings",
        "Owners, or owner/repo pairs, whose public skills may be used.",
    ),
    "blockedRefs": ([], "strings", "Owners, repositories or skills that are always refused."),
    "installFloor": (1000, "count", "Fewest registry installs for a public skill."),
    "requireAuditPass": (True, "flag", "Refuse a skill that failed the registry's audit."),
    "maxCandidates": (2, "count", "Most third-party skills suggested for one prompt."),
    "minPromptChars": (40, "count", "Shorter prompts get no third-party suggestion."),
    "pinnedSkills": ([], "strings", "References loaded into every session."),
    "prefetch": (True, "flag", "Read candidates' SKILL.md in the background, to rank them on full text."),
    "remoteTimeoutMs": (2500, "count", "Time allowed for one registry request."),
    "totalBudgetMs": (6000, "count", "Longest that a hook waits for a load."),
    "cacheTtlHours": (24, "number", "How long registry answers are reused."),
    "sources": ([], "objects", "Private sources and packs; see `singular sources`."),
    "userLock": (None, "text", "A lock of your own skills, for `sync --scope user`; `add` and `remove` keep it."),
    "offline": (False, "flag", "Forbid all use of the network."),
    "caBundle": (None, "text", "A PEM file of extra certificate authorities, such as a company's."),
    "skillsCliVersion": ("1.5.26", "text", "Accepted from older config files, and unused."),
    "folders": ([], "folders", "Library folders; see `singular folders`."),
    "blacklist": ([], "strings", "Names, name globs or path globs that are neither hinted nor served."),
    "blacklistFromTools": ([], "strings", "The blacklist entries that a model added, and so may remove."),
    "skillFormats": ([], "formats", "Extra or replaced file formats; see `singular formats`."),
    "versionPolicy": ({}, "versions", "Bundle name to `latest` or `x.y.z`; see `singular version-policy`."),
    "security.autoAudit": (True, "flag", "Exclude skills whose code matches an audit pattern."),
    "security.auditTarget": ("scripts", ("scripts", "all"), "Audit fenced code only, or the whole body."),
    "security.auditExceptions": ([], "strings", "Skills that the audit leaves alone."),
    "security.auditPatterns": (
        ["shell=True", "eval\\(", "exec\\(", "base64\\.b64decode"],
        "strings",
        "The audit's regular expressions.",
    ),
    "security.allowScripts": (False, "flag", "Let skills that ask for it run their scripts."),
    "security.sandboxScripts": (True, "flag", "Run scripts in the system's sandbox, where there is one."),
    "security.sandboxRestrictedPaths": (
        ["~/.ssh", "~/.aws", "~/.gnupg"],
        "strings",
        "Paths hidden from sandboxed scripts, besides the home directory.",
    ),
    "cache.metadataTtlMs": (300000, "count", "Longest that the server trusts its index, even with the watcher off."),
    "cache.contentTtlMs": (300000, "count", "Accepted from SkillForge; a skill's text is always read afresh."),
    "cache.indexEnabled": (True, "flag", "Keep the index on disk."),
    "watcher.enabled": (True, "flag", "Have the server notice changed files by itself."),
    "watcher.debounceMs": (500, "count", "Longest that the server trusts an index of over 500 skills."),
    "logging.level": ("info", LOG_LEVELS, "The least severe entry that is logged."),
    "logging.promptWords": (False, "flag", "Log the words of prompts, for debugging. No variable can set this."),
    "invocation.defaultTimeoutMs": (30000, "count", "Time allowed for a skill that sets none; 0 is no limit."),
    "invocation.cacheTtlMs": (60000, "count", "How long a cacheable skill's result is reused."),
    "invocation.cacheMaxEntries": (128, "count", "Most results kept."),
    "lifecycle.shutdownGraceMs": (2000, "count", "Time that running calls get at end of input, up to 800."),
    "lifecycle.parentCheck": (True, "flag", "Stop the server when its parent has gone."),
    "lifecycle.idleTimeoutMs": (0, "count", "Stop the server after this long with no tool call; 0 is never."),
    "lifecycle.supervisorIntervalMs": (30000, "count", "Longest pause between checks of parent and idle time."),
}

SECTIONS = ("security", "cache", "watcher", "logging", "invocation", "lifecycle")
