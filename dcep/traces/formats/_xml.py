"""Streams XML, which is trusted with nothing: no entities, and no deep nesting or endless tags."""

import re
from array import array
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from dcep.core.movement import Floats
from dcep.errors import InputError
from dcep.traces.base import MAX_MAGNITUDE, Head
from dcep.traces.text import check_size, opened

MAX_DEPTH = 64
MAX_TAG_BYTES = 2**24

_CHUNK = 2**20
_ROOT = re.compile(r"(?:[\s\ufeff]|<\?.*?\?>|<!--.*?-->|<!(?!--)[^>]*>|\]\s*>)*+<([\w:.-]+)", re.DOTALL)

Attributes = dict[str, str]


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    return name.rpartition(":")[2].lower()


def root_of(head: Head) -> str:
    root = head.lines[0].startswith("<") and _ROOT.match("\n".join(head.text))
    return _plain(root[1]) if root else ""


def attribute(attributes: Attributes, name: str) -> str:
    for key, value in attributes.items():
        if _plain(key) == name:
            return value
    raise ValueError(f"the attribute {name} is missing")


def number(attributes: Attributes, name: str) -> float:
    text = attributes.get(name) or attribute(attributes, name)
    try:
        value = float(text)
    except ValueError:
        value = float(text.replace(",", ".")) if re.fullmatch(r"-?\d+,\d+", text) else np.nan
    if not abs(value) <= MAX_MAGNITUDE:
        raise ValueError(f"expected a finite number of at most {MAX_MAGNITUDE:g}, found {text[:30]!r}")
    return value


def check_degrees(latitude: float, longitude: float) -> None:
    if abs(latitude) > 90 or not -180 <= longitude <= 360:
        raise ValueError(f"latitude {latitude:g} and longitude {longitude:g} are not on Earth")


class XmlReader:
    """Subclasses see names in lower case and without prefixes. Their ValueErrors get the file and line."""

    root: str

    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.parents: list[str] = []
        self.points = array("d")  # four numbers for each: its node or segment, time, x and y

    def opened(self, name: str, attributes: Attributes) -> None:
        raise NotImplementedError

    def closed(self, name: str) -> None:
        pass

    def parse(self, path: Path) -> tuple[NDArray[np.int32], Floats, Floats, Floats]:
        """Gives the columns of `points`."""
        parser, size, blank_lines = self.parser, 0, 0
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.StartDoctypeDeclHandler = _check_doctype
        parser.SkippedEntityHandler = _refuse_entities
        try:
            with opened(path) as text:  # an editor that changes the encoding leaves the declaration as it was
                first = text.read(_CHUNK)
                chunk = first.lstrip("\ufeff \t\n")
                blank_lines = first.count("\n", 0, len(first) - len(chunk))
                if not chunk:
                    raise InputError(f"{path}:1: the file is empty")
                while chunk:
                    parser.Parse(chunk, False)
                    check_size(path, size := size + len(chunk.encode()))
                    if size - parser.CurrentByteIndex > MAX_TAG_BYTES:  # expat rescans it with every chunk
                        raise ValueError(f"a tag or comment is longer than {MAX_TAG_BYTES >> 20} MiB")
                    chunk = text.read(_CHUNK)
                parser.Parse("", True)
        except expat.ExpatError as error:
            cause = f"the XML is cut off or malformed: {expat.ErrorString(error.code)}"
            raise InputError(f"{path}:{error.lineno + blank_lines}: {cause}") from None
        except ValueError as error:
            raise InputError(f"{path}:{parser.CurrentLineNumber + blank_lines}: {error}") from None
        owner, time_s, x, y = np.asarray(self.points).reshape(-1, 4).T
        return owner.astype(np.int32), time_s, x, y

    def _open(self, name: str, attributes: Attributes) -> None:
        name, parents = _plain(name), self.parents
        if not parents:
            if name != self.root:
                raise ValueError(f"expected <{self.root}>, found <{name[:30]}>")
        elif len(parents) == MAX_DEPTH:
            raise ValueError(f"elements are nested more than {MAX_DEPTH} deep")
        else:
            self.opened(name, attributes)
        parents.append(name)

    def _close(self, name: str) -> None:
        self.closed(self.parents.pop())


def _check_doctype(name: str, system: str | None, public: str | None, has_declarations: bool) -> None:
    if has_declarations:
        _refuse_entities()


def _refuse_entities(*details: object) -> None:
    raise ValueError("entities and other DOCTYPE declarations are never expanded; remove them")
