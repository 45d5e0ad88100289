"""What a plug-in raises becomes a short error with its name, file and line."""

import sys
import traceback
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from dcep.errors import InputError, PartError
from dcep.locations import PACKAGE

Suspects = Mapping[str, Collection[Path]]  # the files of each part, by GROUP=NAME and the main one first
# Where each line was written, of a notebook's cell or of a file that was put together from such.
Origins = Mapping[Path, Sequence[str]]

ORIGINS: dict[Path, Sequence[str]] = {}  # of the plug-ins that were loaded


def shown(path: Path) -> Path:
    """Relative to the project, if it is in it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def place_of(file: Path, line: int) -> str:
    origins = ORIGINS.get(file, ())
    return origins[line - 1] if 0 < line <= len(origins) else f"{shown(file)}:{line}"


class own_code:  # no generator, which would cost a policy more than most of its steps
    """Around a call of one part. `passing` are the errors that say well enough what is wrong.

    What it prints goes to standard error, as standard output may be JSON.
    """

    def __init__(self, name: str, files: Collection[Path], *passing: type[Exception]) -> None:
        self._name, self._files, self._passing = name, files, passing

    def __enter__(self) -> None:
        self._stdout, sys.stdout = sys.stdout, sys.stderr

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        sys.stdout = self._stdout
        if isinstance(error, Exception | SystemExit) and not isinstance(error, self._passing):
            place = _innermost(error, self._files) or shown(next(iter(self._files)))
            raise PartError(f"{self._name}: raised {_summary(error)} ({place})") from error


@contextmanager
def among(suspects: Suspects) -> Iterator[None]:
    """Around dcep's code, which may call these plug-ins any number of times at no cost."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        for file, _ in reversed(_lines(error)):
            holders = [name for name, files in suspects.items() if file in files]
            if names := [name for name in holders if next(iter(suspects[name])) == file] or holders:
                place = _innermost(error, [file])
                raise PartError(f"{' or '.join(names)}: raised {_summary(error)} ({place})") from error
        if not suspects or isinstance(error, OSError | MemoryError):
            raise
        listed = " or ".join(f"{name} ({shown(next(iter(files)))})" for name, files in suspects.items())
        file, line = [each for each in _lines(error) if each[0].is_relative_to(PACKAGE)][-1]
        place = f"{file.relative_to(PACKAGE.parent)}:{line}"
        raise PartError(f"{listed}: perhaps over what it gave, {place} raised {_summary(error)}") from error


def _lines(error: BaseException) -> list[tuple[Path, int]]:
    lines = [(Path(frame.f_code.co_filename), line) for frame, line in traceback.walk_tb(error.__traceback__)]
    return (
        [*lines, (Path(str(error.filename)), error.lineno or 1)] if isinstance(error, SyntaxError) else lines
    )


def _innermost(error: BaseException, files: Iterable[Path]) -> str | None:
    return next((place_of(file, line) for file, line in reversed(_lines(error)) if file in files), None)


def _summary(error: BaseException) -> str:
    message = (error.msg if isinstance(error, SyntaxError) else str(error)).strip().partition("\n")[0]
    return f"{type(error).__name__}{': ' * bool(message)}{message:.300}"
