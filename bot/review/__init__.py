"""Decisions about a pull request, one module per feature. None does I/O."""
