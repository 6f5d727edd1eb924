"""What Singular keeps in its state folder between runs, and its background jobs."""
