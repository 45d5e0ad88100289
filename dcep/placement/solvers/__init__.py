"""They load Numba and SciPy, so they lie apart from the policies, which every command imports."""
