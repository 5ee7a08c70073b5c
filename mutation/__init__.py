"""Measures how many faults the default profile catches. See docs/trust.md."""
