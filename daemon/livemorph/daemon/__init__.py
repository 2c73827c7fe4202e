"""The daemon. `process.serve` runs it; nothing is imported here, so `keyring` loads quickly."""
