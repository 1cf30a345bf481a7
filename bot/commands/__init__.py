"""Commands that people type in comments."""
