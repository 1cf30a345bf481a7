"""Keeping up with upstream: where a branch should move to, the commits that move it, and what else it should take."""
