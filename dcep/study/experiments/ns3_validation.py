"""The same movement and datagrams in dcep and in ns-3."""

import json
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import polars as pl
from pydantic import Field

from dcep.analysis.experiments.spec import Agreement
from dcep.archive.writer import ArchiveWriter
from dcep.core.files import identifier
from dcep.core.settings import Integer, Text
from dcep.errors import InputError
from dcep.locations import SHIPPED_CASES
from dcep.sim.validation.cases import list_cases, read_case
from dcep.sim.validation.results import Result, recorded_runs
from dcep.study.experiments.base import Experiment, Job
from dcep.traces.text import file_digest

_INPUTS = ("case.json", "movement.ns2", "traffic.csv")
_CASES_PER_JOB = 8
_RESULTS = "results.json"


class Ns3Validation(Experiment, kind="ns3_validation"):
    folder: Text | None
    cases: list[Text]
    seeds: Annotated[Integer, Field(ge=1, le=10_000)]
    rerun_ns3: Annotated[Integer, Field(ge=0, le=1000)]
    targets: Agreement

    @property
    def _root(self) -> Path:
        return SHIPPED_CASES if self.folder is None else Path(self.folder).expanduser()

    def jobs(self) -> list[Job]:
        every = list_cases(self._root)
        for pattern in self.cases or [""]:
            if not any(fnmatchcase(folder.name, pattern) for folder in every):
                raise InputError(f"cases: no case in {self._root} matches {pattern!r}")
        cases = [
            self._checked(f) for f in every if any(fnmatchcase(f.name, pattern) for pattern in self.cases)
        ]
        count = -(-len(cases) // _CASES_PER_JOB)
        jobs = [_job("dcep", cases[first::count], self.seeds) for first in range(count)]
        if self.rerun_ns3:
            return jobs + [_job("ns-3", [case], self.rerun_ns3) for case in cases]
        return [*jobs, _job("ns-3", cases, runs=0)]

    def _checked(self, folder: Path) -> tuple[str, dict[str, str]]:
        """The case's name, and the digests of its files."""
        read_case(folder)
        if not self.rerun_ns3:
            recorded_runs(folder)
        files = _INPUTS if self.rerun_ns3 else (*_INPUTS, "ns3.json")
        return folder.name, {name: file_digest(folder / name) for name in files}

    def measure(self, job: Job, folder: Path, tools: Path) -> None:
        results = {name: self._runs(self._root / name, job, tools) for name in job["cases"]}
        folder.mkdir()
        (folder / _RESULTS).write_text(json.dumps(results))

    def _runs(self, folder: Path, job: Job, tools: Path) -> dict[int, Result]:
        from dcep.sim.validation.ns3 import build_ns3, run_ns3
        from dcep.sim.validation.replay import replay

        if not job["runs"]:
            return recorded_runs(folder)
        case, seeds = read_case(folder), range(1, job["runs"] + 1)
        if job["simulator"] == "dcep":
            return {seed: replay(case, seed) for seed in seeds}
        return {seed: run_ns3(case, seed, build_ns3(tools)) for seed in seeds}

    def collect(self, measured: list[tuple[Job, Path]], archive: ArchiveWriter) -> dict[str, str]:
        rows: dict[str, list[dict[str, Any]]] = {"runs": [], "metrics": [], "sources": [], "timings": []}
        inputs: dict[str, str] = {}
        for job, folder in measured:
            for case, results in json.loads((folder / _RESULTS).read_bytes()).items():
                digests = job["cases"][case]
                inputs |= {f"{case}/{name}": digest for name, digest in digests.items()}
                for seed, result in results.items():
                    run = {"case": case, "simulator": job["simulator"], "seed": int(seed)}
                    id = {"run_id": identifier([run, [digests[name] for name in _INPUTS]])}
                    rows["runs"].append(id | run | {"recorded": not job["runs"]})
                    rows["metrics"].append(id | _flat(result))
                    rows["timings"].append(id | {"cpu_s": result["cpu_s"]})
                    for node, ratio in result["delivery_by_source"].items():
                        rows["sources"].append(id | {"node": int(node), "delivery_ratio": ratio})
        archive.write_timings(pl.DataFrame(rows.pop("timings")))
        for table, own in rows.items():
            archive.write_summary(table, pl.DataFrame(own, infer_schema_length=None))
        return dict(sorted(inputs.items()))

    def review(self, folder: Path) -> None:
        from dcep.analysis.experiments.ns3_validation import review

        review(folder)


def _job(simulator: str, cases: list[tuple[str, dict[str, str]]], runs: int) -> Job:
    """With no runs, the recorded ones are read."""
    names = cases[0][0] if len(cases) == 1 else f"{len(cases)} cases"
    label = f"{names} in {simulator}" + ("" if runs else ", as recorded")
    return {"label": label, "simulator": simulator, "cases": dict(cases), "runs": runs}


def _flat(result: Result) -> dict[str, Any]:
    losses = {f"lost_{cause}": count for cause, count in result["lost_by_cause"].items()}
    left_out = ("lost_by_cause", "delivery_by_source", "cpu_s", "wall_s")
    return {key: value for key, value in result.items() if key not in left_out} | losses
