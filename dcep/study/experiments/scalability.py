"""How the time to simulate grows with brokers, events and operators, with CEP and without."""

import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import polars as pl
from pydantic import Field, model_validator

from dcep.analysis.experiments.spec import TimingClaim
from dcep.analysis.metrics import summary_tables
from dcep.analysis.spec import BASELINE, Name
from dcep.apps.runtime.deployment import MiddlewareSettings
from dcep.archive.runfile import Write, write_run
from dcep.archive.writer import ArchiveWriter
from dcep.core.files import identifier
from dcep.core.settings import Integer, Settings, validated
from dcep.errors import InputError
from dcep.sim.broker_chain import BrokerChain, simulate_chain
from dcep.study.experiments.base import Experiment, Job

_SIZES = ("brokers", "events", "operators")
_TIMINGS = "timings.json"


class TimedSweep(Settings):
    """One of the three sizes has several values."""

    title: str
    network: Literal["wired", "olsr"]
    brokers: list[Integer] | Integer
    events: list[Integer] | Integer
    operators: list[Integer] | Integer
    repeats: Annotated[Integer, Field(ge=1, le=1000)]

    @model_validator(mode="after")
    def _one_list(self) -> Self:
        lists = [getattr(self, size) for size in _SIZES if isinstance(getattr(self, size), list)]
        if len(lists) != 1 or len(lists[0]) < 2 or len(set(lists[0])) < len(lists[0]):
            raise ValueError(
                f"expected a list of several different values for just one of {', '.join(_SIZES)}"
            )
        return self

    def points(self) -> list[dict[str, Any]]:
        plain = self.model_dump(include={"network", *_SIZES})
        (x,) = (size for size in _SIZES if isinstance(plain[size], list))
        return [plain | {x: value, "cep": cep} for value in plain[x] for cep in (False, True)]


class Scalability(Experiment, kind="scalability"):
    middleware: MiddlewareSettings
    sweeps: dict[Name, TimedSweep] = Field(min_length=1)
    claims: list[TimingClaim]

    @model_validator(mode="after")
    def _claims_have_sweeps(self) -> Self:
        for sweep in (name for claim in self.claims for name in (claim.sweep, claim.against) if name):
            if sweep not in self.sweeps:
                raise ValueError(f"claims: there is no sweep {sweep!r}")
        return self

    def jobs(self) -> list[Job]:
        """A job times a whole sweep once, so that a machine's drift reaches all its sizes alike."""
        jobs = []
        for name, sweep in self.sweeps.items():
            try:
                chains = [validated(BrokerChain, p | {"middleware": self.middleware}) for p in sweep.points()]
            except InputError as error:
                raise InputError(f"sweeps.{name}.{error}") from None
            dumped = [chain.model_dump() for chain in chains]
            for repeat in range(1, sweep.repeats + 1):
                label = f"{name}, repeat {repeat} of {sweep.repeats}"
                jobs.append({"label": label, "sweep": name, "repeat": repeat, "chains": dumped})
        return jobs

    def measure(self, job: Job, folder: Path, tools: Path) -> None:
        timings = {}

        def timed(plain: dict[str, Any], write: Write) -> None:
            timings[identifier(plain)] = simulate_chain(BrokerChain.model_validate(plain), write)

        # A first small run pays for whatever is loaded on first use.
        write_run(folder / "warm-up.zip", partial(timed, job["chains"][1] | {"brokers": 1, "events": 5}))
        for plain in job["chains"]:
            write_run(folder / f"{identifier(plain)}.zip", partial(timed, plain))
        if job["repeat"] > 1:  # the same rows as the first time
            for path in folder.glob("*.zip"):
                path.unlink()
        (folder / _TIMINGS).write_text(json.dumps(timings))

    def collect(self, measured: list[tuple[Job, Path]], archive: ArchiveWriter) -> dict[str, str]:
        paths, chains, members, timings = {}, {}, [], []
        for job, folder in measured:
            cpu_s = json.loads((folder / _TIMINGS).read_bytes())
            for chain in job["chains"]:
                id = identifier(chain)
                timings.append(
                    {"run_id": id, "sweep": job["sweep"], "repeat": job["repeat"], "cpu_s": cpu_s[id]}
                )
                if job["repeat"] == 1:
                    paths[id], chains[id] = folder / f"{id}.zip", chain
                    members.append({"run_id": id, "sweep": job["sweep"], "variant": BASELINE})
        summaries = archive.write_runs(paths)
        runs = [
            {
                "run_id": id,
                "scenario": "broker_chain",
                "query": "or_chain" if chain["cep"] else "none",
                "placement": "given",
            }
            | {key: value for key, value in chain.items() if key != "middleware"}
            | {"config": json.dumps(chain, sort_keys=True), "digest": summaries[id].digest}
            for id, chain in chains.items()
        ]
        archive.write_summaries({"runs": pl.DataFrame(runs), "sweeps": pl.DataFrame(members)})
        archive.write_summaries(summary_tables(archive.table))
        archive.write_timings(pl.DataFrame(timings))
        return {}

    def review(self, folder: Path) -> None:
        from dcep.analysis.experiments.scalability import review

        review(folder)
