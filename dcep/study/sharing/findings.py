"""What a check of an archive comes to."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from dcep.archive.reader import Archive, readable
from dcep.errors import InputError
from dcep.study.provenance import simulator_digest


class Finding(NamedTuple):
    status: Literal["ok", "failed", "unchecked"]
    check: str
    detail: str


def guarded(archive: Archive, check: str, findings: Iterable[Finding]) -> Iterator[Finding]:
    """A check that stumbles over the archive has failed, and the others go on."""
    try:
        with readable(archive.source):
            yield from findings
    except InputError as error:
        yield Finding("failed", check, str(error))


def by_this_simulator(archive: Archive) -> bool:
    """If so, the archive has no excuse for other tables, columns or config keys than ours."""
    return bool(archive.manifest["code"].get("simulator_digest") == simulator_digest())
