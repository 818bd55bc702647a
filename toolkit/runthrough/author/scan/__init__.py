"""Mapping an agent from its code, which is parsed and never run."""
