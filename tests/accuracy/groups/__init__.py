"""The groups of questions. Each module turns one labelled case into trials, and marks the answers."""
