"""What a sweep shows in place of Snakemake's log: a bar, and then its headline or the cause of its failure.

Jobs write to a pipe, and their errors are held until the end. No file would do, as the disk may be full.
"""

import json
import logging
import os
import re
import signal
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

from dcep.analysis.tables import printable
from dcep.archive.schema import REPORT
from dcep.locations import RESULTS
from dcep.study.batches import ending
from dcep.study.launch import CALLER, ERROR, RELAY, STATE, lines_of
from dcep.study.progress import Bar, State, Tally, total, work_left_s
from dcep.study.steps import HEADLINE
from dcep.study.workflow import Studies

# The rules that follow the runs. All jobs of one count as this share of them.
_AFTERWARDS, _SHARE = ("archive", "analyse", "collect", "review"), 0.05
_REPORTING = ("analyse", "review")
_END = "\0\n"
_STATUS = re.compile(r"returned non-zero exit status (\d+)|died with <Signals\.\w+: (\d+)>")
_IDLE, _STOPPING = "Nothing to be done", ("Terminating processes", "Will exit after")
_RECOVERED = "Ignore corrupted"  # of each record that a full disk cut short
_NO_CAUSE = ("At least one job did not complete", "Exiting because a job", "Job failed, going on")


def watch(workflow: Any, studies: Studies) -> None:
    """Snakemake keeps the screen for a dry run or a listing, and if it is told to say more or nothing."""
    options, logger = workflow.output_settings, workflow.logger_manager.logger
    silent = "ALL" in {each.name for each in options.quiet or ()}
    its_own = options.dryrun or options.verbose or options.printshellcmds or silent
    screens = [each for each in logger.handlers if each.name == "DefaultStreamHandler"]
    if workflow.is_main_process and not its_own:
        for screen in screens:
            watcher = Watcher(workflow, studies, screen)
            screen.addFilter(lambda record, watcher=watcher: not watcher.is_on)
            logger.addHandler(watcher)


class _Relay(Bar):
    """For `dcep.sweep`, which draws the bar in its own process."""

    def show(self, state: State) -> None:
        self.say(STATE + json.dumps(state))

    def close(self) -> None:
        self.say(STATE)


class Watcher(logging.Handler):
    """Snakemake closes it however the workflow ends."""

    def __init__(self, workflow: Any, studies: Studies, screen: logging.Handler) -> None:
        super().__init__()
        self._workflow, self._studies, self._screen = workflow, studies, screen
        self._caller = os.environ.pop(CALLER, None)
        self._due: dict[str, int] = {}  # jobs, by rule
        self._running: dict[int, Any] = {}  # their first records, by id
        self._finished: list[Any] = []
        self._spent_s = defaultdict[str, float](float)  # by the batches that have ended, by study
        self._failed: dict[int, str] = {}  # how, until a retry succeeds
        self._faults: list[str] = []  # that Snakemake reports
        self._errors: list[str] = []  # that dcep does
        self._stage = ""
        self._started = self._stopped = self._concluded = False
        self._bar: Bar | None = None
        self._drawing = threading.Lock()
        logging.raiseExceptions = False  # on a full disk, each line of the log would bring a traceback

    @property
    def is_on(self) -> bool:
        return bool(self._caller or self._workflow.executor_plugin)

    def emit(self, record: Any) -> None:
        event, text = str(getattr(record, "event", "")), record.getMessage()
        if not self.is_on or text.startswith(_RECOVERED):
            return
        if event == "run_info":
            self._due, self._started = getattr(record, "stats", self._due), True
        elif event == "job_info":
            self._running[record.jobid] = record
            self._capture()
            self._show()
        elif event == "job_finished" and (job := self._running.pop(record.job_id, None)):
            self._finished.append(job)
            if job.rule_name == "simulate":
                self._spent_s[job.wildcards["name"]] += record.created - job.created
            self._failed.pop(record.job_id, None)
        elif event == "job_error":
            self._failed[record.jobid] = self._failure(record)
        elif record.levelno >= logging.ERROR:
            self._faults += [text.removeprefix("WorkflowError:").strip()] * (
                not any(each in text for each in _NO_CAUSE)
            )
        elif record.levelno >= logging.WARNING or text.startswith((_IDLE, *_STOPPING)):
            self._started |= text.startswith(_IDLE)
            self._stopped |= text.startswith(_STOPPING)
            print(text, file=sys.stderr)

    def _failure(self, record: Any) -> str:
        """Empty if the job has said why. Snakemake tells the status just before it tells whose it is."""
        job = self._running.pop(record.jobid, None)
        if record.jobid in self._failed and not job:  # it tells twice
            return self._failed[record.jobid]
        if not (job and self._faults and (found := _STATUS.search(self._faults[-1]))):
            return self._screen.format(record).strip()
        self._faults.pop()
        status = int(found[1]) if found[1] else 128 + int(found[2])
        if status == 128 + signal.SIGINT or (status == 1 and "dcep.study.steps" in (job.shellcmd or "")):
            return ""
        return (
            f"{_stage_of(job)}: {ending(128 - status if status - 128 in signal.valid_signals() else status)}"
        )

    def _capture(self) -> None:
        if not self._bar:
            sys.stderr.flush()
            self._terminal = os.fdopen(os.dup(2), "w", errors="replace")
            self._bar = (_Relay if self._caller == RELAY else Bar)(self._terminal)
            reading, writing = os.pipe()
            os.dup2(writing, 2)
            os.close(writing)
            self._listener = threading.Thread(target=self._listen, args=[reading, self._bar], daemon=True)
            self._listener.start()

    def _listen(self, pipe: int, bar: Bar) -> None:
        """It must go on reading whatever happens to the screen, or the jobs would wait for ever."""
        logs, in_error = list(self._workflow.logger_manager.logfile_handlers), False
        for line in lines_of(pipe):
            if line and line.endswith(_END):
                return
            if line is None:
                in_error = False
                self._show()
                continue
            with suppress(OSError):
                for log in logs:
                    log.handle(logging.makeLogRecord({"msg": line.rstrip(), "levelno": logging.INFO}))
                in_error = line.startswith(ERROR) or (in_error and not line.startswith("warning: "))
                if line.startswith(ERROR):
                    self._errors.append(line)
                elif in_error:
                    self._errors[-1] += line
                else:
                    with self._drawing:
                        bar.say(line.removesuffix("\n"))

    def _show(self) -> None:
        with self._drawing, suppress(OSError):
            if lasting := [j for j in list(self._running.values()) if j.output and j.rule_name != "stamp"]:
                self._stage = _stage_of(lasting[-1])
            if self._bar and self._stage:
                self._bar.show(self._state(lasting))

    def _state(self, running: list[Any]) -> State:
        """Only runs foretell a time: an experiment's measurements are too unlike each other."""
        tallies, finished = self._tallies(running), Counter(job.rule_name for job in self._finished)
        runs_done, runs, _ = total(tallies)
        measured, measurements = finished["measure"], self._due.get("measure", 0)
        later = [finished[rule] / self._due[rule] for rule in _AFTERWARDS if self._due.get(rule)]
        done, work = runs_done + measured, runs + measurements
        each = _SHARE * work or 1
        state = State(self._stage, min(1, (done + each * sum(later)) / (work + each * len(later) or 1)))
        if 0 < runs_done < runs:
            left_s = work_left_s(tallies, _SHARE * (len(later) - sum(later)))
            counted = f"{runs_done:,} of {runs:,} runs"
            return state._replace(counted=counted, left_s=left_s and left_s / max(1, len(running)))
        if 0 < measured < measurements and not any(job.rule_name == "simulate" for job in running):
            return state._replace(counted=f"{measured:,} of {measurements:,} measurements")
        return state

    def _tallies(self, running: list[Any]) -> list[Tally]:
        spent_s, now = self._spent_s.copy(), time.time()
        for job in (job for job in running if job.rule_name == "simulate"):
            spent_s[job.wildcards["name"]] += now - job.created
        return [Tally(*runs, spent_s[name]) for name, runs in self._studies.runs_done().items()]

    def close(self) -> None:
        if self._bar:
            os.write(2, _END.encode())  # a process that outlives the sweep may keep the pipe open
            self._listener.join()
            os.dup2(self._terminal.fileno(), 2)
            self._bar.close()
            self._bar = None
        if self.is_on and not self._concluded:  # `logging` closes it again
            self._concluded = True
            self._conclude()
        super().close()

    def _conclude(self) -> None:
        whole = self._started and not (self._failed or self._faults or self._stopped)
        reported = (
            next(iter(job.wildcards.values())) for job in self._finished if job.rule_name in _REPORTING
        )
        for name in self._studies.asked if whole else reported:
            with suppress(OSError):  # the errors must still be told
                _print_headline(RESULTS / name)
        causes = [f"{ERROR}{text}\n" for text in (*self._failed.values(), *self._faults) if text]
        if self._stopped:
            causes = [f"{ERROR}the sweep was interrupted; the same command resumes it\n"]
        elif self._failed and not (causes or self._errors):
            causes = [f"{ERROR}a job failed; see above\n"]
        for log in self._workflow.logger_manager.get_logfile() if causes or self._failed else []:
            print(f"Snakemake's log: {os.path.relpath(log)}", file=sys.stderr)
        print(*dict.fromkeys([*self._errors, *causes]), sep="", end="", file=sys.stderr, flush=True)


def _print_headline(folder: Path) -> None:
    if (folder / REPORT).exists():
        table = (folder / HEADLINE).read_text(encoding="utf-8") if (folder / HEADLINE).exists() else ""
        text = "\n".join(["", *map(printable, table.splitlines()), "", f"Report: {folder / REPORT}"])
        print(text.encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding), flush=True)


def _stage_of(job: Any) -> str:
    return printable(job.rule_msg or job.rule_name)
