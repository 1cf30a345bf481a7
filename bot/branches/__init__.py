"""Which branch has which change, and picking onto several."""
