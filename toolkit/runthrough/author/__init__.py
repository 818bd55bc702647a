"""Writing a project's files."""
