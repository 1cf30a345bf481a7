"""The views of a rebase plan."""
