"""The settings, and what Singular accepts from its environment."""
