"""Numba kernels. They take and return NumPy arrays that the public ops have already checked."""
