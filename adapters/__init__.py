"""The bundled backends, and the worker process in which any backend runs."""
