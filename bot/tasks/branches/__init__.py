"""Which branch has which change, and what one branch lacks of another."""
