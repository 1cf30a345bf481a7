"""The model of a pull request or an issue: its facts, our record of it, and the plan for it."""
