"""The `Source` of a class."""

import linecache
import uuid
from collections.abc import Sequence
from pathlib import Path

from dcep.api.cells.definitions import NoSource, cell_name, functions_in, place
from dcep.api.cells.likeness import Likeness
from dcep.api.cells.writing import Writer
from dcep.core.parts import Component, kind_of
from dcep.core.sources import Module, Source, imported, is_library


def written_source(part: type[Component]) -> Source:
    """As the class, and all that it refers to, are now. Raises NoSource."""
    try:
        writer = Writer(part)
        lines, places = zip(*writer.lines(), strict=True)
        text = "\n".join(lines) + "\n"
        source = _source(part, text, places, writer.files())
        try:
            module = imported(source.as_data)
        except Exception as error:
            raise NoSource(f"on its own, its text raises {error!r:.200}") from None
        changed = Likeness(text, module).difference(part, getattr(module, part.__name__), part.__name__)
    except RecursionError:
        raise NoSource("one of its constants holds itself") from None
    if changed:
        raise NoSource(f"{changed} is not what its text now makes it; run its definition again")
    return source


def stand_in(part: type[Component], why: str) -> Source:
    """Of a class that has no source. No two have the same digest."""
    message = f"dcep could not keep the source of {part.__name__}: {why}"
    own = (base for base in part.__mro__ if not is_library(base.__module__))
    codes = [each.__code__ for base in own for each in functions_in(base)]
    places = [place(code.co_filename, code.co_firstlineno) for code in codes[:1]] or [part.__name__]
    text = f"raise RuntimeError({message!r})  # {uuid.uuid4()}\n"
    return _source(part, text, places, [code.co_filename for code in codes])


def _source(part: type[Component], text: str, places: Sequence[str], files: list[str]) -> Source:
    module = Module(Path(f"<{part.GROUP} {part.__name__}>").absolute(), text.encode())
    origins = {module.path: places} | {Path(file): _places(file) for file in files}
    source = Source.of_file(part.GROUP, kind_of(part), module)
    return source._replace(attribute=part.__name__, origins=origins, part=part)


def _places(file: str) -> list[str]:
    """Of a cell's lines. Those of a file need no translation."""
    return [place(file, n + 1) for n in range(len(linecache.getlines(file)))] if cell_name(file) else []
