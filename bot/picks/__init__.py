"""Judging commits against upstream."""
