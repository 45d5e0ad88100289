"""The code that Numba compiles."""


def compile_kernel() -> None:
    """Fills Numba's cache for every network, or loads from it. A run compiles only what it needs."""
    from dcep.placement.solvers.bounds import load_bounds
    from dcep.sim.validation.replay import load_compiled_code

    load_compiled_code("olsr")
    load_compiled_code("aodv")
    load_bounds()
