"""From a clause to a verdict: calling the backend, searching for a breach, and judging it."""
