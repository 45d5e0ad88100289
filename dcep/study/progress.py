"""A sweep's one progress bar. Where the output is no terminal, a few plain lines take its place.

It is redrawn with a carriage return and spaces alone: a notebook obeys no other of a terminal's codes.
"""

import os
import sys
import time
from contextlib import suppress
from datetime import timedelta
from typing import NamedTuple, TextIO

_LINES = 10  # at most so many for a whole sweep, beside one for each stage
_APART_S = 5
_BAR = 20  # characters


class State(NamedTuple):
    stage: str
    runs_done: int
    runs: int
    done: float  # of all the work, in runs
    total: float


class Bar:
    def __init__(self, file: TextIO) -> None:
        self._file, self._shown = file, ""
        self._drawn = "ipykernel" in sys.modules or (file.isatty() and os.environ.get("TERM") != "dumb")
        self._stage, self._began = "", (0.0, 0.0)  # when the work began, and how much was done by then
        self._said = 0, 0.0  # the last line's share and time

    def show(self, state: State) -> None:
        now, is_new = time.monotonic(), state.stage != self._stage
        if not self._stage or (is_new and not state.done):  # compiling says nothing of the speed
            self._began = now, state.done
        self._stage, words = state.stage, ", ".join([state.stage, *self._details(state, now)])
        share, (earlier, then) = int(_LINES * state.done / state.total), self._said
        if self._drawn:
            self._draw(f"[{'#' * int(_BAR * state.done / state.total):.<{_BAR}}] {words}")
        elif is_new or (earlier < share < _LINES and now > then + _APART_S):
            self.say(words)
            self._said = share, now

    def _details(self, state: State, now: float) -> list[str]:
        """None after the runs, which say little of how long the rest takes."""
        if state.runs and not 0 < state.runs_done < state.runs:
            return []
        details = [f"{state.runs_done:,} of {state.runs:,} runs"] * bool(state.runs)
        if gained := state.done - self._began[1]:
            left_s = (now - self._began[0]) / gained * (state.total - state.done)
            details.append(f"about {timedelta(seconds=max(1, round(left_s)))} left")
        return details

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
