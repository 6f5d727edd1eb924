"""Scores indexed documents, and estimates the confidence in the best."""
