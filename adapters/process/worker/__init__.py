"""The side of the pipe that runs in a backend's environment. It needs only NumPy there."""
