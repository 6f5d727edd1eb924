from support.world import world  # noqa: F401
