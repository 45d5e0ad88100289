"""Gives Numba, Matplotlib and Snakemake a folder for their caches where the user's home has none."""

import getpass
import os
import stat
import tempfile
from pathlib import Path


def provide_cache_folder() -> None:
    """Through the environment, so that it holds for whatever is imported or started later."""
    home = os.path.expanduser("~")  # noqa: PTH111 (pathlib raises if the user has none)
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path(home, ".cache"))
    if usual.is_absolute() and all(_can_write(usual / tool) for tool in ("numba", "snakemake")):
        return
    folder = _private_folder()
    os.environ["XDG_CACHE_HOME"] = str(folder)
    os.environ.setdefault("NUMBA_CACHE_DIR", str(folder / "numba"))  # on macOS, it heeds only this
    os.environ.setdefault("MPLCONFIGDIR", str(folder / "matplotlib"))
    # Snakemake also fails for a user without a home or a name, as in a container that is given only an id.
    if not Path(home).is_absolute():
        os.environ.setdefault("XDG_CONFIG_HOME", str(folder))
    try:
        getpass.getuser()
    except (KeyError, OSError):
        os.environ["USER"] = str(os.getuid())


def _can_write(folder: Path) -> bool:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


def _private_folder() -> Path:
    """The same one each time, to compile only once. Numba runs what it finds there, so it must be ours."""
    folder = Path(tempfile.gettempdir(), f"dcep-cache-{os.getuid()}")
    if not os.path.lexists(folder):
        folder.mkdir(mode=0o700, exist_ok=True)
    status = folder.lstat()
    if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and status.st_mode & 0o777 == 0o700:
        return folder
    return Path(tempfile.mkdtemp(prefix="dcep-cache-"))
