"""Launching kernels, their tiling data and keys, and operator builds."""
