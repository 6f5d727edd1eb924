"""What a skill is, where skills live, and which of two namesakes wins."""
