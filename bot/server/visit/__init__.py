"""One visit to a thread: read its facts, run its commands, and write what differs."""
