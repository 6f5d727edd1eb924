"""The searchable list of third-party skills that are not installed."""
