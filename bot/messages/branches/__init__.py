"""The views of which branch has which change."""
