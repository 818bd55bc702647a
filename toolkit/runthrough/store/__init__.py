"""Parquet tables, their schemas and DuckDB views."""
