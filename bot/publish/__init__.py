"""Turning picked commits into pull requests, for the server and for a terminal."""
