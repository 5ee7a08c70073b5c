"""The process machinery: the host's side of the pipe, the worker's, and what the two share."""
