"""Where third-party skills come from: the registry, repositories, indexes and packs."""
