"""`singular add`: its command, and what it asks and reports."""
