"""The clauses. Each public module here defines one op, as `op`."""
