"""A thread is a pull request or an issue. Here are its facts, its owners, and what should be true of it."""
