"""What is said about keeping up with upstream."""
