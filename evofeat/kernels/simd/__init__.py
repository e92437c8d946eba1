"""Vector instructions for numba code."""
