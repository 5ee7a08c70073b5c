"""What several bundled backends use. None of it is a backend."""
