"""What a skill is, and how skill files are found and read."""
