"""Proving vendored Go code against the source of its module."""
