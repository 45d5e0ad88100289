"""The code that Numba compiles."""

from collections.abc import Collection

PARTS = ("olsr", "aodv", "bounds")  # which separate processes can compile at once


def compile_kernel(*parts: str) -> None:
    """Fills Numba's cache, by default with all, or loads from it. A run compiles only what it needs."""
    from dcep.placement.solvers.bounds import load_bounds
    from dcep.sim.validation.replay import load_compiled_code

    for part in parts or PARTS:
        load_bounds() if part == "bounds" else load_compiled_code(part)


def parts_for(networks: Collection[str]) -> list[str]:
    """By their kinds. Those with radios but no compiled routing switch OLSR off."""
    radios = {"aodv" if kind == "aodv" else "olsr" for kind in networks if kind not in ("ideal", "wired")}
    return [*sorted(radios), "bounds"]
