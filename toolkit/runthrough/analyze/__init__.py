"""Functions from tables to frames."""
