"""What the bot does on a thread, one module for each feature. None does I/O. `registry` lists them in order."""
