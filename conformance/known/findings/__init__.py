"""Known failures of the bundled backends, and the functions that their regions call."""
