"""Holding a pick against the change that it cites."""
