"""Is this commit that change, and what differs? `proof.py` decides whether a pick is proved."""
