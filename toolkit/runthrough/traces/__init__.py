"""Reading production traces into events."""
