"""Finding ops: bundled, installed, or in a user's file, and the mistakes in those."""
