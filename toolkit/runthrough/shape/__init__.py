"""Changing a project: typed edits, the chat over them, staleness, undo and environments."""
