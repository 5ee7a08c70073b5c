"""A whole run: its plan, its place in pytest, its record and what it prints."""
