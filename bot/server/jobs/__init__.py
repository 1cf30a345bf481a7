"""Stored jobs and the sweep."""
