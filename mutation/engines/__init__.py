"""Faults in a whole engine, for the ops that need a model: `python -m mutation.engines`."""
