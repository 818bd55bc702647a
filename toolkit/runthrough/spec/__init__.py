"""What people write: models, YAML, records, code and their hashes."""
