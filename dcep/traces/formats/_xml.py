"""Streams XML, which is trusted with nothing: no entities, and no deep nesting or endless tags."""

import re
from functools import lru_cache
from pathlib import Path
from xml.parsers import expat

from dcep.errors import InputError
from dcep.traces.formats._rows import finite
from dcep.traces.formats.base import MAX_MAGNITUDE, Head
from dcep.traces.text import MAX_UNPACKED_BYTES, decoded, unpacked

MAX_DEPTH = 64
MAX_TAG_BYTES = 2**24

_CHUNK = 2**20
_ROOT = re.compile(r"(?:[\s\ufeff]|<\?.*?\?>|<!--.*?-->|<!(?!--)[^>]*>|\]\s*>)*+<([\w:.-]+)", re.DOTALL)

Attributes = dict[str, str]


@lru_cache(maxsize=256)
def _plain(name: str) -> str:
    return name.rpartition(":")[2].lower()


def root_of(head: Head) -> str:
    if not head.lines[0].startswith("<"):
        return ""
    with unpacked(head.path) as stream:  # the head's lines are cut short, and XML may be all one line
        root = _ROOT.match(decoded(stream).read(_CHUNK))
    return _plain(root[1]) if root else ""


def attribute(attributes: Attributes, name: str) -> str:
    for key, value in attributes.items():
        if _plain(key) == name:
            return value
    raise ValueError(f"the attribute {name} is missing")


def number(attributes: Attributes, name: str) -> float:
    try:
        if abs(value := float(attributes[name])) <= MAX_MAGNITUDE:
            return value
    except (KeyError, ValueError):
        pass
    return finite(attribute(attributes, name).replace(",", ".").replace("−", "-"))


class XmlReader:
    """Subclasses see names in lower case and without prefixes. Their ValueErrors get the file and line."""

    root: str

    def __init__(self) -> None:
        self.parser = expat.ParserCreate()
        self.parents: list[str] = []

    def opened(self, name: str, attributes: Attributes) -> None:
        raise NotImplementedError

    def closed(self, name: str) -> None:
        pass

    def parse(self, path: Path) -> None:
        parser, size, blank_lines = self.parser, 0, 0
        parser.StartElementHandler, parser.EndElementHandler = self._open, self._close
        parser.StartDoctypeDeclHandler = _check_doctype
        parser.SkippedEntityHandler = _refuse_entities
        try:
            with unpacked(path) as stream:
                # Decoded here, since an editor that changes the encoding leaves the declaration as it was.
                text = decoded(stream)
                first = text.read(_CHUNK)
                chunk = first.lstrip("\ufeff \t\n")
                blank_lines = first.count("\n", 0, len(first) - len(chunk))
                if not chunk:
                    raise InputError(f"{path}:1: the file is empty")
                while chunk:
                    parser.Parse(chunk, False)
                    size += len(chunk.encode())
                    if size > MAX_UNPACKED_BYTES:
                        raise ValueError(f"larger than the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
                    if size - parser.CurrentByteIndex > MAX_TAG_BYTES:  # expat rescans it with every chunk
                        raise ValueError(f"a tag or comment is longer than {MAX_TAG_BYTES >> 20} MiB")
                    chunk = text.read(_CHUNK)
                parser.Parse("", True)
        except expat.ExpatError as error:
            cause = f"the XML is cut off or malformed: {expat.ErrorString(error.code)}"
            raise InputError(f"{path}:{error.lineno + blank_lines}: {cause}") from None
        except ValueError as error:
            raise InputError(f"{path}:{parser.CurrentLineNumber + blank_lines}: {error}") from None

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
