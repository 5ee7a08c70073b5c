"""The results format, and everything drawn from it."""
