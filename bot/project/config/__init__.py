"""A fork's policy, the configuration file and the environment."""
