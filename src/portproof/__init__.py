"""Portproof: a conformance suite for the small steps around a model."""

__version__ = "0.1.0"
