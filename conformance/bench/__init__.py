"""Latency benchmarks, the gate on slowdowns, and the end-to-end speech benchmark."""
