"""Security advisories in the format of the Open Source Vulnerabilities project, and the versions they name."""
