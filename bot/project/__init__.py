"""A clone, its upstream and its policy, opened once for a command."""
