"""Which sites and fragments may be tested."""
