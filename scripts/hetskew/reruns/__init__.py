"""What decides that a result is current, and what becomes of one that is not."""
