"""Numba kernels: arrays in, arrays out.

Kernels are serial, release the GIL and allocate nothing. Callers spread them over threads.
"""
