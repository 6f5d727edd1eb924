"""Third-party skills: the registry, git, private sources and packs; pins, the store, installs and the lock."""
