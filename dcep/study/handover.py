"""What the planner leaves for a study's jobs, so that none plans again or gets settings through a shell."""

import pickle
from pathlib import Path
from typing import Any

from dcep.core.files import atomic, remove
from dcep.locations import CACHE

JOBS = CACHE / "jobs"


class Handover:
    def __init__(self, name: str) -> None:
        self.folder = JOBS / name

    def clear(self) -> None:
        remove(self.folder)

    def save(self, key: str, value: Any) -> None:
        with atomic(self._path(key)) as partial:
            partial.write_bytes(pickle.dumps(value))

    def load(self, key: str) -> Any:
        return pickle.loads(self._path(key).read_bytes())

    def outcome(self, batch: str) -> Path:
        """Where a finished batch lists its failed runs."""
        return self.folder / f"{batch}.done"

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.pickle"
