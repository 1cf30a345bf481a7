"""Planning a fork's next rebase."""
