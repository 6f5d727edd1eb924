"""Helpers for files, paths, text and JSON. They import no other package of Singular."""
