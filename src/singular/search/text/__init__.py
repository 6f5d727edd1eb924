"""Turns prompts and skills into search terms."""
