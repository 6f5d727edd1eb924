"""What users do with third-party skills: load, install, pack, and register sources."""
