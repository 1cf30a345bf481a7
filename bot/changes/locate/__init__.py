"""Does this branch have that change, and how do we know? `proof.py` decides, and the rest explains its answer."""
