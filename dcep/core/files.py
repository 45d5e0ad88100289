"""Files that appear whole or not at all."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """An unused, hidden path in `folder`. Whatever is put there is removed afterwards."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f".{uuid.uuid4().hex[:12]}.partial"
    try:
        yield path
    finally:
        remove(path)


def remove_leftovers(folder: Path) -> None:
    """Of a process that was killed while it wrote here."""
    for path in folder.glob(".*.partial"):
        remove(path)


def replace(source: Path, target: Path) -> None:
    """Renames a file or folder over `target`. A folder that was there is moved aside, not emptied."""
    with scratch(target.parent) as aside:
        if target.is_dir():
            target.replace(aside)
        source.replace(target)


@contextmanager
def atomic(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at, which takes `target`'s place if the block succeeds."""
    with scratch(target.parent) as partial:
        yield partial
        replace(partial, target)


def write_text(target: Path, text: str) -> None:
    with atomic(target) as partial:
        partial.write_text(text, encoding="utf-8")


def size(path: Path) -> int:
    """The bytes of a file, or of all the files in a folder."""
    return sum(file.stat().st_size for file in (path, *path.rglob("*")) if file.is_file())


def identifier(plain: Any) -> str:
    """Of data that JSON can hold, whatever the order of its keys."""
    return identifier_of_json(json.dumps(plain, sort_keys=True))


def identifier_of_json(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
