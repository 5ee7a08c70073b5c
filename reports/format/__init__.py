"""The contents of the files that a run stores."""
