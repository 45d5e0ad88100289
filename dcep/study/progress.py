"""A sweep's one progress bar. Where the output is no terminal, a few plain lines take its place."""

import sys
import time
from datetime import timedelta
from typing import NamedTuple, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

_LINES = 10  # at most so many for a whole sweep, beside one for each stage
_APART_S = 5
_MEMORY_S = 24 * 3600  # runs differ, so the speed is that of all so far


class State(NamedTuple):
    stage: str
    runs_done: int
    runs: int
    done: float  # of all the work, in runs
    total: float


class Bar:
    def __init__(self, file: TextIO) -> None:
        in_notebook = "ipykernel" in sys.modules
        console = Console(file=file, force_jupyter=False, force_terminal=in_notebook or file.isatty())
        self._file, self._drawn = file, console.is_interactive
        self._progress = Progress(
            TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True)),
            BarColumn(bar_width=24),
            TextColumn("{task.fields[runs]}"),
            TimeRemainingColumn(),
            TextColumn("left"),
            console=console,
            auto_refresh=False,
            speed_estimate_period=_MEMORY_S,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        self._task = self._progress.add_task("", runs="")
        self._said: tuple[str, int, float] = "", 0, 0  # the last line's stage, share and time

    def show(self, state: State) -> None:
        runs = f"{state.runs_done:,} of {state.runs:,} runs" * (state.runs_done < state.runs)
        self._progress.update(
            self._task, description=state.stage, completed=state.done, total=state.total, runs=runs
        )
        if not self._drawn:
            self._tell(state, runs)
        elif self._progress.live.is_started:
            self._progress.refresh()
        else:
            self._progress.start()
            self._progress.console.show_cursor()  # which a kill would leave hidden

    def _tell(self, state: State, runs: str) -> None:
        share, now = int(_LINES * state.done / state.total), time.monotonic()
        stage, earlier, then = self._said
        if state.stage != stage or (earlier < share < _LINES and now > then + _APART_S):
            # What follows the runs takes a time that they say little of.
            left = self._progress.tasks[0].time_remaining if runs or not state.runs else None
            details = [runs * bool(state.runs_done), f"about {timedelta(seconds=left)} left" if left else ""]
            self.say(", ".join(filter(None, [state.stage, *details])))
            self._said = state.stage, share, now

    def say(self, line: str) -> None:
        """Above the bar."""
        if self._progress.live.is_started:
            self._progress.console.out(line, highlight=False)
        else:
            print(line, file=self._file, flush=True)

    def close(self) -> None:
        if self._progress.live.is_started:
            self._progress.stop()
