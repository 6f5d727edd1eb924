"""Decides what one prompt is told."""
