"""Clauses, the checker that turns them into verdicts, benchmarks and the command line."""
