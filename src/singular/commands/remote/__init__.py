"""The commands for third-party skills."""
