"""The commands for authors of skills."""
