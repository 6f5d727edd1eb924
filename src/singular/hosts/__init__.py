"""Putting Singular into Claude Code and other hosts, checking it there, and taking it out again."""
