"""What a project is made of: its clone, its policy, its conventions, its upstream, and its dependencies."""
