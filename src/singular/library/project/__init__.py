"""What is known about the project: its stack, and its packages' own skills."""
