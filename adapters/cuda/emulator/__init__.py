"""Runs CUDA kernels on the CPU, and watches each of their memory accesses."""
