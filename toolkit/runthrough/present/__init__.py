"""Showing results: terminal, notebook and reports."""
