"""The repositories that a job or a command works on, with their policy."""
