"""What code made a result. Snakemake does not see edits to imported modules, so it is shown digests."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import dcep
from dcep.core.files import identifier
from dcep.locations import PACKAGE

# All that can change a run's rows, given its config; and the format in which the cache keeps them.
SIMULATOR = (
    *("apps", "cep", "core", "net", "placement", "scenario", "sim", "traces"),
    *("archive/digest.py", "archive/runfile.py", "archive/schema.py", "archive/windows.py"),
)
NOT_SIMULATOR = "sim/validation"  # the comparison with ns-3, which no run uses
_SIMULATOR_LIBRARIES = (
    *("lark", "llvmlite", "numba", "numpy", "polars", "pyarrow", "pydantic", "scipy", "simpy"),
    *("chardet", "pyproj", "python-dateutil"),  # which read traces
)
_OTHER_LIBRARIES = ("hydra-core", "matplotlib", "seaborn", "snakemake")
_SUFFIXES = (".py", ".lark", ".html", ".css", ".js", ".cc")

version = cache(metadata.version)


def sources(*parts: str, but: str = "") -> list[Path]:
    """In the named files and folders of the package."""
    files = []
    for root in (PACKAGE / part for part in parts):
        files += sorted(f for f in root.rglob("[!.]*") if f.suffix in _SUFFIXES) if root.is_dir() else [root]
    return [file for file in files if not (but and file.is_relative_to(PACKAGE / but))]


@cache
def source_digest(*parts: str, but: str = "") -> str:
    digest = hashlib.sha256()
    for path in sources(*parts, but=but):
        digest.update(f"{path.relative_to(PACKAGE).as_posix()}\0".encode())
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def simulator_digest() -> str:
    return source_digest(*SIMULATOR, but=NOT_SIMULATOR)


@cache
def simulator_key() -> str:
    """Cached runs are valid for as long as this stays the same."""
    return identifier([simulator_digest(), *map(version, _SIMULATOR_LIBRARIES)])


def made_by_this_simulator(manifest: dict[str, Any]) -> bool:
    """Whether an archive's runs could have come from this one's cache."""
    same_libraries = all(manifest["dependencies"].get(name) == version(name) for name in _SIMULATOR_LIBRARIES)
    return same_libraries and manifest["code"].get("simulator_digest") == simulator_digest()


def provenance() -> dict[str, Any]:
    libraries = sorted(_SIMULATOR_LIBRARIES + _OTHER_LIBRARIES)
    return {
        "code": {"dcep": dcep.__version__, "simulator_digest": simulator_digest()},
        "dependencies": {"python": platform.python_version()} | {name: version(name) for name in libraries},
    }
