"""Correct ports that use every freedom which the ops allow. See docs/trust.md."""
