"""The code that Numba compiles."""


def compile_kernel() -> None:
    """Fills Numba's cache, or loads from it."""
    from dcep.placement.solvers.bounds import load_bounds
    from dcep.sim.validation.replay import load_compiled_code

    load_compiled_code("olsr")
    load_compiled_code("aodv")
    load_bounds()
