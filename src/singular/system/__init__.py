"""Files, text, JSON and start-up: plumbing that knows nothing about skills."""
