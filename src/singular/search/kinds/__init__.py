"""Kinds of work: which ones a prompt asks for, and which ones a skill serves."""

KINDS = (
    "diagnose", "plan", "design", "execute", "review", "review-reply", "commit", "pr", "git", "ci-fix", "ci-setup",
    "test", "browser-test", "verify", "refactor", "ui", "explain", "research", "delegate", "docs", "agent-rules",
    "deploy", "perf", "security",
)  # fmt: skip
