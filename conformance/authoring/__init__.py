"""What an op's clauses are written with. `portproof` itself exports these names."""
