"""The commands that explain, correct and steer the hints."""
