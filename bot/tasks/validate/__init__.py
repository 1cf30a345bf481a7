"""Judging commits against upstream: the evidence on each, and its verdict."""
