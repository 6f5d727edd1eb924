"""The command table, argument parsing, and what commands share."""
