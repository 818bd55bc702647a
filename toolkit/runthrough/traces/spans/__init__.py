"""From the spans of a session to one conversation."""
