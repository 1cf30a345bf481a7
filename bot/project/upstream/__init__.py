"""What upstream has: its history and its pull requests."""
