"""The commands that install and check Singular itself."""
