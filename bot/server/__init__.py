"""The bot at GitHub: it takes events, keeps jobs, and visits each pull request or issue with its features."""
