"""Dependencies: manifests, lock files, versions and vendored code."""
