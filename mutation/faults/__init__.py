"""Faults that porters make. Each module is named after an op, and has `FAULTS`, by name."""
