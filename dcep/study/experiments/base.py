"""What the workflow needs of an experiment."""

from abc import abstractmethod
from pathlib import Path
from typing import Any

from dcep.archive.writer import ArchiveWriter
from dcep.core.parts import Component

Job = dict[str, Any]  # plain data that, with the code, determines a measurement; it has a `label`


class Experiment(Component):
    title: str
    paper: str = ""
    changes: list[str] = []  # the overrides that made it differ from its file

    @abstractmethod
    def jobs(self) -> list[Job]:
        """Raises InputError if any could not run."""

    @abstractmethod
    def measure(self, job: Job, folder: Path, tools: Path) -> None:
        """Fills the new `folder`. Programs that it builds may be kept in `tools`."""

    @abstractmethod
    def collect(self, measured: list[tuple[Job, Path]], archive: ArchiveWriter) -> dict[str, str]:
        """Writes the archive's tables. Gives the digests of its input files, by path."""

    @abstractmethod
    def review(self, folder: Path) -> None:
        """Writes the claims, figures and report, from the archive alone."""
