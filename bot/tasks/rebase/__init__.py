"""A fork's rebase onto a newer upstream: planning it, carrying it out, and reviewing its result."""
