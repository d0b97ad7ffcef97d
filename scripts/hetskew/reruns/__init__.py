"""What tells a current result from a stale one, and hetskew's files from the user's."""
