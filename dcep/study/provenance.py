"""What code made a result. Snakemake does not see edits to imported modules, so it is shown digests."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from typing import Any

import dcep
from dcep.core.files import identifier
from dcep.locations import PACKAGE

# Everything else in the package can change a run's rows.
_NOT_SIMULATOR = ("analysis", "cli", "study")
_SIMULATOR_LIBRARIES = (
    "lark",
    "llvmlite",
    "numba",
    "numpy",
    "polars",
    "pyarrow",
    "pydantic",
    "scipy",
    "simpy",
)
_OTHER_LIBRARIES = ("hydra-core", "matplotlib", "seaborn", "snakemake")

version = cache(metadata.version)


@cache
def source_digest(*parts: str) -> str:
    """Of the named files and folders of the package."""
    digest = hashlib.sha256()
    for part in parts:
        root = PACKAGE / part
        for path in sorted(root.rglob("*")) if root.is_dir() else [root]:
            if path.suffix in (".py", ".lark", ".html", ".css", ".cc") and not path.name.startswith("."):
                digest.update(f"{path.relative_to(PACKAGE).as_posix()}\0".encode())
                digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


@cache
def simulator_digest() -> str:
    names = (path.name for path in PACKAGE.iterdir() if not path.name.startswith(("_", ".")))
    return source_digest(*sorted(name for name in names if name not in _NOT_SIMULATOR))


@cache
def simulator_key() -> str:
    """Cached runs are valid for as long as this stays the same."""
    return identifier([simulator_digest(), *map(version, _SIMULATOR_LIBRARIES)])


def provenance() -> dict[str, Any]:
    libraries = sorted(_SIMULATOR_LIBRARIES + _OTHER_LIBRARIES)
    return {
        "code": {"dcep": dcep.__version__, "simulator_digest": simulator_digest()},
        "dependencies": {"python": platform.python_version()} | {name: version(name) for name in libraries},
    }
