"""The format of the search index."""
