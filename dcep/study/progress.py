"""A sweep's one progress bar. Where the output is no terminal, a few plain lines take its place.

It is redrawn with a carriage return and spaces alone: a notebook obeys no other of a terminal's codes.
"""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple, TextIO

_LINES = 10  # at most so many for a whole sweep, beside one for each stage
_APART_S = 5
_BAR = 20  # characters
_TELLING_S, _TELLING_SHARE = 30, 0.05  # until either is reached, a pace is mostly that of starting up


class State(NamedTuple):
    stage: str
    share: float  # of all the work
    counted: str = ""
    left_s: float | None = None


class Tally(NamedTuple):
    """Of a study's new runs."""

    done: int
    runs: int
    spent_s: float  # by its batches, summed

    @property
    def pace_s(self) -> float | None:
        telling = self.spent_s >= _TELLING_S or self.done >= _TELLING_SHARE * self.runs
        return self.spent_s / self.done if self.done and telling else None


def total(tallies: Sequence[Tally]) -> Tally:
    return Tally(*map(sum, zip(Tally(0, 0, 0), *tallies, strict=True)))


def work_left_s(tallies: Sequence[Tally], afterwards: float) -> float | None:
    """For one core. A study without a pace yet takes that of all, and `afterwards` is a share of all runs."""
    if not (usual_s := total(tallies).pace_s):
        return None
    return sum((each.runs * (1 + afterwards) - each.done) * (each.pace_s or usual_s) for each in tallies)


class Bar:
    def __init__(self, file: TextIO) -> None:
        self._file, self._shown, self._stage = file, "", ""
        self._drawn = "ipykernel" in sys.modules or (file.isatty() and os.environ.get("TERM") != "dumb")
        self._said = 0, 0.0  # the last line's share and time

    def show(self, state: State) -> None:
        now, is_new = time.monotonic(), state.stage != self._stage
        left = state.left_s and f"about {timedelta(seconds=max(1, round(state.left_s)))} left"
        self._stage, words = state.stage, ", ".join(filter(None, [state.stage, state.counted, left or ""]))
        share, (earlier, then) = int(_LINES * state.share), self._said
        if self._drawn:
            self._draw(f"[{'#' * int(_BAR * state.share):.<{_BAR}}] {words}")
        elif is_new or (earlier < share < _LINES and now > then + _APART_S):
            self.say(words)
            self._said = share, now

    def _draw(self, line: str) -> None:
        """One that would wrap loses its start, as the time left is at its end."""
        with suppress(OSError, ValueError):
            if columns := os.get_terminal_size(self._file.fileno()).columns * self._file.isatty():
                line = line[max(0, len(line) + 1 - columns) :]
        if line != self._shown:
            print(f"\r{line:{len(self._shown)}}", end="" if line else "\r", file=self._file, flush=True)
            self._shown = line

    def say(self, line: str) -> None:
        """Above the bar."""
        shown = self._shown
        self._draw("")
        print(line, file=self._file, flush=True)
        self._draw(shown)

    def close(self) -> None:
        self._draw("")
