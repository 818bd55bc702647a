"""The SQL condition language: parse, type, confine, explain."""
