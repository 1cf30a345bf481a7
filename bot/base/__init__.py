"""What every package may use. Nothing here knows git, GitHub or a fork."""
