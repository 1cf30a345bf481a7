"""What is said about security advisories: in a terminal, on the page and in the issue."""
