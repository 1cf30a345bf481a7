"""Owners files: reading them, and who they name for a path."""
