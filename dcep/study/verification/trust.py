"""Which plug-ins a verification may execute: none, or after `--trust` those that it has listed.

The reader's own folder is no safer than the archive, as it may be a stranger's unpacked project.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from dcep.analysis.selection import MAX_NESTING
from dcep.analysis.tables import printable
from dcep.analysis.wording import counted
from dcep.archive.plug_ins import stored_sources
from dcep.archive.reader import Archive
from dcep.archive.schema import PLUG_INS
from dcep.core.blame import shown
from dcep.core.sources import DIGEST, Source, source_of
from dcep.errors import InputError


class PlugIn(NamedTuple):
    """As a stored config names it."""

    group: str
    kind: str
    digest: str

    def __str__(self) -> str:
        return f"the plug-in {self.group:.80}={self.kind:.80} with the source digest {self.digest:.80}"


def plug_ins_of(config: dict[str, Any]) -> Iterator[PlugIn]:
    for group, block in config.items():
        yield from plug_ins_in(group, block)
    named = config.get(PLUG_INS)
    for group, digests in named.items() if isinstance(named, dict) else ():
        yield from (PlugIn(group, kind, str(digests[kind])) for kind in digests if isinstance(digests, dict))


def plug_ins_in(group: str, block: Any, depth: int = 0) -> Iterator[PlugIn]:
    if isinstance(block, dict | list) and depth < MAX_NESTING:
        if isinstance(block, dict) and all(isinstance(block.get(key), str) for key in ("kind", DIGEST)):
            yield PlugIn(group, block["kind"], block[DIGEST])
        for inner in block.values() if isinstance(block, dict) else block:
            yield from plug_ins_in(group, inner, depth + 1)


class Trust:
    """Finds the `wanted` plug-ins in the archive, or else here, and executes none."""

    def __init__(self, archive: Archive, wanted: Iterable[PlugIn], given: bool) -> None:
        self._archive, self._given = archive, given
        self._stored: dict[PlugIn, Source] = {}
        with suppress(InputError):  # which the check of files reports
            self._stored = {
                PlugIn(each.group, each.kind, each.digest): each for each in stored_sources(archive)
            }
        self._found = {each: self._find(each) for each in dict.fromkeys([*wanted, *self._stored])}

    def _find(self, wanted: PlugIn) -> Source | str:
        """Or why there is none."""
        try:
            source = self._stored.get(wanted) or source_of(wanted.group, wanted.kind)
        except InputError as error:
            return str(error)
        if not source:
            return "it is neither in the archive, nor in config/, nor installed"
        if self._archive.version == 1 and source.is_loose:  # its digests were of the one file
            source = source._replace(modules={source.main: source.modules[source.main]})
        if source.digest != wanted.digest:
            return f"{shown(source.files[0])} has the digest {source.digest}"
        return source

    @property
    def sources(self) -> list[Source]:
        """Those that may be executed."""
        return [each for each in self._found.values() if isinstance(each, Source) and self._given]

    def source(self, wanted: PlugIn) -> Source:
        """Of one that has no `lack`."""
        return next(each for each in self.sources if each is self._found[wanted])

    def lack(self, wanted: PlugIn) -> str | None:
        """What it would take to execute it."""
        found = self._found[wanted]
        if isinstance(found, str):
            return f"{wanted}: {found}"
        more = f" and {counted(len(found.files) - 1, 'other file')}" * (len(found.files) > 1)
        return (
            None if self._given else f"--trust, which executes {found}: {self._shown(found.files[0])}{more}"
        )

    def announce(self) -> None:
        """Before anything is executed."""
        for source in self.sources:
            lines = {each.path: len(each.code.splitlines()) for each in source.modules.values()}
            for path in source.files:
                about = f"{self._shown(path)} ({source}, {counted(lines[path], 'line')})"
                print(printable(f"trusting {about}"), file=sys.stderr, flush=True)

    def _shown(self, path: Path) -> Path:
        folder = self._archive.path(PLUG_INS).absolute()
        return (
            self._archive.source / PLUG_INS / path.relative_to(folder)
            if folder in path.parents
            else shown(path)
        )
