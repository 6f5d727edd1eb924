"""Judges how likely each candidate skill is to be welcome, and chooses which to name."""
