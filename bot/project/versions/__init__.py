"""The order of versions, and the constraints that manifests put on them. Each ecosystem has its own rules."""
