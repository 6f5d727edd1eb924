"""Ranks documents against a text. It knows no host, setting or folder."""
