"""What the host and the worker share. It needs only NumPy."""
