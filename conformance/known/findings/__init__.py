"""A folder for each defect that reaches users: its words, its script and its matcher."""
