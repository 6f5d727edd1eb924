"""HTTP and git, bounded in time and size."""
