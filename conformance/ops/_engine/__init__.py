"""The clauses of the five ops that run a model's tiny checkpoint, made anew for each model."""

GROUP = "A whole engine"
