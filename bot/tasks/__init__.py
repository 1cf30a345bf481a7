"""What the product does with a repository. A terminal and the server both call these, and none talks to GitHub."""
