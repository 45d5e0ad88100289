"""`query=generated`: a query of a given complexity, whose filters are set to give a selectivity.

They are set on pilot readings, which come from the run's workload but not from its seed. So all seeds
have one query, and the selectivity that a run achieves is a measurement.
"""

import math
from collections.abc import Sequence
from itertools import count, cycle, islice
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.cep.conditions import spelled
from dcep.cep.generation import generated_pattern
from dcep.cep.limits import Limits
from dcep.cep.needs import QueryDemand
from dcep.cep.patterns import Connective
from dcep.cep.reference import Evaluator
from dcep.cep.splitting import QueryText, compile_query
from dcep.core.parts import sources_behind
from dcep.core.readings import ATTRIBUTE, LOCATION, PRODUCER, Reading
from dcep.core.settings import IF_GIVEN, Integer, Number, Seconds
from dcep.errors import InputError
from dcep.scenario.workloads.base import Workload, check_readings
from dcep.sim.queries import Query
from dcep.traces.text import file_digest

MAX_LEAVES = 128
PILOT_MATCHES, PILOT_READINGS, MAX_PILOTS = 1_000, 50_000, 100  # whichever is reached first
CLOSE_ENOUGH, TOO_FAR = 0.01, 0.05  # relative errors on the pilots
MAX_STEPS = 12

_texts: dict[str, str] = {}  # a sweep asks for the same query again and again


class GeneratedQuery(Query):
    text: QueryText | None  # type: ignore[assignment]  # None until it is written
    complexity: Annotated[Integer, Field(ge=1, le=8)]
    selectivity: Annotated[Number, Field(ge=0.01, le=10_000)]
    fan_in: Annotated[Integer, Field(ge=2, le=MAX_LEAVES)]
    operators: Annotated[list[Literal["and", "or", "then"]], Field(min_length=1)]
    within_s: Seconds
    select: Annotated[str, Field(pattern=r"^\w+$")]
    consumption: Annotated[str, Field(pattern=r"^\w+$")]
    # attributes of the workload's readings, as [lane]
    group_by: Annotated[list[Annotated[str, Field(pattern=r"^[^\W\d]\w*$")]] | None, IF_GIVEN] = None

    @model_validator(mode="after")
    def _small_enough(self) -> Self:
        if self.fan_in ** (self.complexity - 1) > MAX_LEAVES:
            raise ValueError(f"with this complexity and fan_in it has more than {MAX_LEAVES} leaves")
        return self

    @property
    def selectivity_asked(self) -> float | None:
        return None if self.name == "custom" else self.selectivity

    def written(self, workload: Workload, sources: Sequence[str]) -> Self:
        streams = sorted(sources)[: self.fan_in ** (self.complexity - 1)]
        if workload.follows_query:
            raise InputError(
                f"workload: {workload.name} follows the query; query=generated needs one such as poisson"
            )
        for attribute in self.group_by or ():
            if attribute not in (known := workload.attribute_names()):
                why = "its filters are set without a scenario; " * (attribute in (PRODUCER, *LOCATION))
                raise InputError(
                    f"query.group_by: {why}expected an attribute of the workload ({', '.join(known)}), found "
                    f"{attribute!r}. Add one as in 'workload.attributes={{lane:{{among:[1,2,3]}}}}'"
                )
        shape = self.model_dump_json(exclude=set(Query.model_fields))
        inputs = [file_digest(path) for path in workload.input_files().values()]
        code = [each.digest for each in sources_behind([workload, *workload.named_parts()])]
        key = repr((shape, workload.model_dump_json(), inputs, code, streams))
        if key not in _texts:
            _texts[key] = self._calibrated(self._pilots(workload, streams), streams)
        return self.model_copy(update={"text": _texts[key]})

    def _pilots(self, workload: Workload, streams: list[str]) -> list[list[Reading]]:
        leaves = (f"{spelled(stream)}[{ATTRIBUTE} > 0]{self._grouping}" for stream in streams)
        demand = QueryDemand(list(map(compile_query, leaves)))
        workload.check(demand)
        check_readings(workload.size(demand))
        pilots, wanted = [], min(PILOT_MATCHES * max(1, self.selectivity), PILOT_READINGS)
        for seed in islice(count(-1, -1), MAX_PILOTS):
            pilots.append(workload.readings(demand, seed, 0)[:PILOT_READINGS])
            if sum(map(len, pilots)) >= wanted:
                break
        return pilots

    def _calibrated(self, pilots: list[list[Reading]], streams: list[str]) -> str:
        """Searches for the share of readings that the filters pass."""
        values: dict[str, list[float]] = {stream: [] for stream in streams}
        for reading in (reading for pilot in pilots for reading in pilot if ATTRIBUTE in reading.attributes):
            values[reading.stream].append(float(reading.attributes[ATTRIBUTE]))
        values = {stream: sorted(own) for stream, own in values.items()}
        tried: dict[str, float] = {}
        too_low, too_high, share = 0.0, math.inf, min(1.0, 1 / self.selectivity)
        for _ in range(MAX_STEPS):
            text = self._text(values, share)
            error = tried[text] = tried.get(text) or _selectivity(text, pilots) / self.selectivity
            if abs(error - 1) <= CLOSE_ENOUGH or (error > 1 and share == 1):
                break
            too_low, too_high = (share, too_high) if error > 1 else (too_low, share)
            share = min(1.0, share * min(error, 4))
            if not too_low < share < too_high:
                share = (too_low + too_high) / 2
        text = min(tried, key=lambda text: abs(tried[text] - 1))
        if abs(tried[text] - 1) > TOO_FAR:
            raise InputError(
                f"query.selectivity: {self.selectivity:g} is out of reach at complexity {self.complexity}; "
                f"the nearest is {tried[text] * self.selectivity:.3g}. `then`, `consume`, a short window and "
                "simultaneous readings raise the least that can be had, and few readings or values coarsen it"
            )
        return text

    def _text(self, values: dict[str, list[float]], share: float) -> str:
        names = islice(cycle(self.operators), self.complexity - 1)
        levels = [getattr(Connective, name.upper()) for name in names]
        pattern = generated_pattern(levels[::-1], self.fan_in, ATTRIBUTE, values, share)
        return (
            f"{pattern} within {self.within_s:.15g}s select {self.select} {self.consumption}{self._grouping}"
        )

    @property
    def _grouping(self) -> str:
        return f" group by {', '.join(dict.fromkeys(self.group_by))}" if self.group_by else ""


def _selectivity(text: str, pilots: list[list[Reading]]) -> float:
    tree = compile_query(text)
    matches = sum(1 for pilot in pilots for _ in Evaluator(tree, Limits.of_file(len(pilot))).matches(pilot))
    return sum(map(len, pilots)) / matches if matches else math.inf
