"""The entry point for hooks: events in, JSON out. A hook exits 0 and prints whole JSON or nothing."""
