"""What stored runs come to: their outcome, their totals and their differences."""
