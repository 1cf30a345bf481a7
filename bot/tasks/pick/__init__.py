"""Making picks: their commits, and what must come before them."""
