"""The commands that the terminal and `/singular` share. Each returns a Result and prints nothing."""
