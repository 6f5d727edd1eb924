"""The commands for library folders and settings."""
