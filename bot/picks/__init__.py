"""Making picks, and judging commits against upstream."""
