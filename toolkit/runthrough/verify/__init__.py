"""Checking the suite itself."""
