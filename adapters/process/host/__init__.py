"""The side of the pipe that runs in Portproof's environment: it starts and watches workers."""
