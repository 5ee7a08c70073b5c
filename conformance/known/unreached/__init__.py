"""A module for each defect that no user is shown to reach: a sentence, and its known failures."""
