"""Clauses, the engine that turns them into verdicts, benchmarks and the command line."""
