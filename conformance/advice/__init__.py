"""Which findings reach the versions that a project has pinned, and what to pin instead."""
