"""Notebook widgets. The kernel does each query and draws the result, so the browser gets only what is shown."""
