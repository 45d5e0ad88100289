"""A study as data: its sweeps, its assumptions' variants and its paper's claims."""

import math
from collections.abc import Collection, Iterator
from typing import Annotated, Any, Final, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dcep.core.settings import Number, SecondsOrInf, Settings, Text

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$")]
Reason = Annotated[str, Field(min_length=1)]
# Values by column of the runs table. JSON has no infinity, so it is kept as "inf".
Value = Annotated[Any, BeforeValidator(lambda value: _storable(value))]
Selection = dict[str, Value]

BASELINE = "baseline"
ADAPTATION = "adaptation"
# In a contest these name a run's place, as columns of the runs table and as overrides that narrow it.
LABELS = CLASS, WORKLOAD, CONTESTANT = "benchmark.class", "benchmark.workload", "benchmark.contestant"
ALL_CLASSES = "all"  # in place of a class, for a setting that serves them all
MARGIN = 0.02
TABLE: Final = "table"  # a claim's published value is in the study's `published`


def _storable(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_storable, value))
    return "inf" if value == math.inf else value


def same_value(found: Any, wanted: Any) -> bool:
    """Whether a run's value is the one that a selection names."""
    return bool(found == wanted or (found == math.inf and wanted == "inf"))


# Short names of measures, beside `overhead` for the study's.
EVENT_DELAY = "delay"  # in a CDF each event's, and else their mean
LOAD, NODE = "load", "node"  # a measure of single nodes, and the key that asks for those
LOSSES_BY = {"cause": "where it was lost", "root_cause": "what set that off"}  # the measures of `losses`
SWEEP = "sweep"  # as a key, it sets a benchmark's sweeps side by side
ALIASES = {
    EVENT_DELAY: "delay_mean_s",
    "delivery": "delivery_ratio",
    "throughput": "throughput_hz",
    "energy": "energy_j",
}

Kind = Literal["line", "bar", "ratio", "cdf", "time", "tradeoff", "traffic", "losses", "winners"]
Preset = Literal["acm", "acm-wide", "ieee", "ieee-wide"]
Names = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Plot(Settings):
    """A figure, as a study's `figures`, `dcep plot` and `dcep.plot` ask for it. dcep chooses the rest."""

    y: Names = []  # measures, each with panels of its own
    kind: Kind | None = None
    x: str | None = None  # a key; in a tradeoff, a measure
    hue: Names = []
    row: Names = []
    col: Names = []
    where: Selection = {}  # a list takes several values, in its order
    over: Names = []  # keys to average over
    against: Selection = {}  # the baseline of ratios
    log: bool | list[str] | None = None  # or the measures that get such an axis
    preset: Preset | None = None
    labels: dict[Text, str] = {}  # of measures, keys and values, in place of the usual ones
    caption: str = ""
    sweep: str | None = None
    application: str | None = None  # of runs with several, the one whose metrics are meant

    @model_validator(mode="before")
    @classmethod
    def _as_release_1_wrote_it(cls, plain: Any) -> Any:
        if not isinstance(plain, dict):
            return plain
        plain = {_RENAMED.get(key, key): plain[key] for key in sorted(plain, key=_RENAMED.__contains__)}
        if isinstance(plain.get("measures"), dict):
            measures = plain.pop("measures")
            plain |= {"y": list(measures), "labels": dict(plain.get("labels") or {}) | measures}
        if isinstance(plain.get("columns"), dict):
            columns = plain.pop("columns")
            plain |= {"col": list(columns), "where": dict(plain.get("where") or {}) | columns}
        return plain

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.y and not self.kind:
            raise ValueError("expected a measure as `y`, such as overhead_bytes or delay")
        if isinstance(self.log, list) and not {*self.y} >= {*self.log}:
            raise ValueError("`log` must be true, false, or list some of `y`")
        if self.against and self.kind not in (None, "line", "bar", "ratio"):
            raise ValueError(f"`against` gives ratios, which the kind {self.kind} does not show")
        if self.log and self.kind in ("traffic", "losses", "winners"):
            raise ValueError(f"the kind {self.kind} has no logarithmic axis")
        for key in (key for key in self.over if key in (self.x, *self.hue, *self.row, *self.col, "seed")):
            raise ValueError(f"{key} cannot be in `over`, as it is drawn or gives the intervals")
        for key in (key for key in self.row if key in self.col):
            raise ValueError(f"{key} is in both `row` and `col`")
        return self

    def measures_used(self) -> list[str]:
        """Less those that it calls by a short name."""
        x = [self.x] if self.x and self.kind == "tradeoff" else []
        return [name for name in (*self.y, *x) if name not in (*ALIASES, *LOSSES_BY, LOAD, "overhead")]

    def keys_used(self) -> list[str]:
        x = [self.x] if self.x and self.kind != "tradeoff" else []
        return [*x, *self.hue, *self.row, *self.col, *self.where, *self.against]


_RENAMED = {"logarithmic": "log", "series": "hue"}


class Sweep(Settings):
    title: str = ""
    overrides: list[str] = []
    x: str | None = None  # the key that its figures run over, unless they say
    figures: dict[Name, Plot] = {}  # in place of the usual ones
    workloads: dict[Name, list[str]] = {}  # of a contest's class: further overrides for these


class Variant(Settings):
    """The claims are judged again with these overrides."""

    title: str
    overrides: list[str]


class Claim(Settings):
    """A statement about the mean of `metric` in the runs `of`, or about how they compare with `against`."""

    claim: str
    section: str = ""
    sweep: str
    metric: str
    statistic: Literal["mean", "difference", "ratio", "reduction"]
    where: Selection = {}
    of: Selection = {}
    against: Selection = {}
    minus: Selection | None = None  # subtracts the same difference, taken with these changes to `where`
    query: str | None = None
    over: list[str] = []  # swept keys to average over; any other that it leaves open gives a row per value
    each: list[str] = []  # swept keys at all of whose values it must hold
    published: Number | Literal["table"] | None = None
    direction: Literal["above", "below", "not_below"] | None = None  # of no effect
    tolerance: Annotated[Number, Field(gt=0)] | None = None
    accepted: tuple[Number, SecondsOrInf] | None = None  # a published range, in place of a tolerance
    exact: Reason | None = None  # why no seed can change it
    untestable: Reason | None = None  # why no plausible system could fail it

    @model_validator(mode="after")
    def _decidable(self) -> Self:
        if self.accepted and (self.tolerance or self.accepted[0] > self.accepted[1]):
            raise ValueError("`accepted` is a low and a high value, and takes no tolerance")
        if self.published is None and (self.direction is None or self.statistic == "mean"):
            raise ValueError("expected a published value or, for a comparison, a direction")
        if (self.statistic == "mean") == bool(self.against):
            raise ValueError("a comparison needs `against`, and a mean takes none")
        if both := [key for key in self.each if key in self.over]:
            raise ValueError(f"{both[0]} is in both `each` and `over`")
        if self.published == TABLE and (self.statistic != "mean" or self.each):
            raise ValueError("`published: table` needs the statistic `mean`, and takes no `each`")
        if self.minus and self.statistic != "difference":
            raise ValueError("`minus` needs the statistic `difference`")
        return self

    def selections(self) -> list[Selection]:
        """The groups of runs that it is computed from: of, against, and the same under `minus`."""
        where = self.where | ({"query": self.query} if self.query else {})
        sides = [self.of, self.against] if self.against else [self.of]
        return [
            where | extra | side for extra in ([{}, self.minus] if self.minus else [{}]) for side in sides
        ]


class Published(Settings):
    """A paper's own results, to draw beside ours: a row per run group, by column or metric."""

    sweep: str
    columns: list[str]
    rows: list[list[Any]]

    @model_validator(mode="after")
    def _rectangular(self) -> Self:
        if len(set(self.columns)) < len(self.columns):
            raise ValueError("`columns` lists a name twice")
        for number, row in enumerate(self.rows, start=1):
            if len(row) != len(self.columns):
                raise ValueError(f"row {number} has {len(row)} values, for {len(self.columns)} columns")
        return self


class Contestant(Settings):
    """A policy with its settings. `ours` is tuned once for all classes, and set against the baselines."""

    family: Literal["push", "push_pull", "oracle", "ours", "guest"] = "push"
    placement: str | None = None  # null is its name
    overrides: list[str] = []
    tries: list[list[str]] = []  # in tuning, in place of the last of the common ones
    classes: list[str] | None = None  # null is all


class Tuning(Settings):
    """The candidates are the untuned setting, a bisection of the intervals, and then each of `tries`."""

    first_seed: int = 201  # each workload has seeds of its own
    seeds: Annotated[int, Field(ge=1, le=1000)] = 1
    workloads: list[str] | None = None  # null is all
    marker_intervals_s: list[Annotated[Number, Field(gt=0)]] = []
    tries: list[list[str]] = []  # each on top of the best so far
    max_delay: Annotated[Number, Field(ge=1)] = 1.5  # times the untuned setting's


class Target(Settings):
    """A claim on `ours` against each class's best baseline. Delivery is a difference, and others a ratio."""

    claim: str
    against: Literal["push", "any"]
    metric: Literal["overhead_bytes", "air_bytes", "delay_mean_s", "delivery_ratio"]
    limit: Number  # the least difference, or the highest ratio
    each_class: bool = False  # else in the mean over them


class Ablation(Settings):
    """A sweep of `ours` over all classes and workloads, with one idea off at a time."""

    sweep: str
    without: dict[Name, list[str]] = Field(min_length=1)


class Benchmark(Settings):
    """Sets the placements of some sweeps against each other. With contestants, those are its classes."""

    sweeps: list[str] = Field(min_length=1)
    by: str | None = ADAPTATION  # each value of this key has a leaderboard of its own
    margin: Annotated[Number, Field(ge=0, le=1)] = MARGIN  # of delivery ratio, that a winner may lack
    measures: list[str] = []  # listed beside overhead, delivery and delay
    workloads: dict[Name, list[str]] = {}  # overrides, each of which makes a cell of every class
    contestants: dict[Name, Contestant] = {}
    tuning: Tuning = Tuning()
    tuned: dict[Name, dict[Name, list[str]]] = {}  # by contestant and class; from config/tuning/STUDY.yaml
    targets: list[Target] = []
    ablation: Ablation | None = None

    @property
    def ours(self) -> str | None:
        return next((name for name, each in self.contestants.items() if each.family == "ours"), None)

    def classes_of(self, contestant: str) -> list[str]:
        own = self.contestants[contestant].classes
        return [name for name in self.sweeps if own is None or name in own]

    def setting(self, contestant: str, in_class: str) -> list[str] | None:
        """None if it was not tuned."""
        own = self.tuned.get(contestant, {})
        return own.get(in_class, own.get(ALL_CLASSES))

    @model_validator(mode="before")
    @classmethod
    def _one_board_for_contestants(cls, plain: Any) -> Any:
        """Their adaptation is one of their settings."""
        return {"by": None} | plain if isinstance(plain, dict) and plain.get("contestants") else plain

    @model_validator(mode="after")
    def _contest(self) -> Self:
        if not self.contestants and (self.workloads or self.targets or self.ablation):
            raise ValueError("`workloads`, `targets` and `ablation` need `contestants`")
        if self.contestants and (self.by or not self.workloads or ALL_CLASSES in self.sweeps):
            raise ValueError(f"`contestants` need `workloads`, and take no `by` or sweep {ALL_CLASSES!r}")
        if sum(each.family == "ours" for each in self.contestants.values()) > 1:
            raise ValueError("only one contestant can be of the family `ours`")
        for name, each in self.contestants.items():
            if len(each.tries) > len(self.tuning.tries):
                raise ValueError(f"{name} has more `tries` than `tuning` gives the others")
        return self

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.by or "").partition(".")[0] in ("placement", "seed"):
            raise ValueError("`by` must be a key other than the placement and the seed")
        if len(set(self.sweeps)) < len(self.sweeps):
            raise ValueError("`sweeps` lists a sweep twice")
        return self


class Study(Settings):
    title: str
    paper: str = ""  # stands under the title
    changes: list[str] = []  # the overrides that made it differ from its file
    pins: list[str] = []  # in place of dcep's defaults: each holds for the runs that have its key
    overrides: list[str] = []
    overhead: str = "overhead_messages"  # the metric that figures show as overhead
    reference: str | None = None  # the placement that paired figures compare the others with
    sweeps: dict[Name, Sweep] = Field(default={"sweep": Sweep()}, min_length=1)
    variants: dict[Name, Variant] = {}
    claims: list[Claim] = []
    published: Published | None = None
    benchmark: Benchmark | None = None

    @property
    def benchmarked(self) -> list[str]:
        return self.benchmark.sweeps if self.benchmark else []

    @property
    def contest(self) -> Benchmark | None:
        return self.benchmark if self.benchmark and self.benchmark.contestants else None

    @property
    def contested(self) -> list[str]:
        """The sweeps that its benchmark draws and tabulates."""
        ablation = self.benchmark.ablation if self.benchmark else None
        return [*self.benchmarked, *([ablation.sweep] if ablation else [])]

    @property
    def figures(self) -> list[Plot]:
        return [figure for sweep in self.sweeps.values() for figure in sweep.figures.values()]

    @property
    def metrics(self) -> list[str]:
        """Those that it names."""
        drawn = (name for figure in self.figures for name in figure.measures_used())
        listed = self.benchmark.measures if self.benchmark else []
        return list(dict.fromkeys([self.overhead, *(claim.metric for claim in self.claims), *drawn, *listed]))

    def narrowed(self, kept: Collection[str]) -> Self:
        """Without the figures and tables of its other sweeps. Its claims stay."""
        ranked = [name for name in self.benchmarked if name in kept]
        rules = self.benchmark.model_copy(update={"sweeps": ranked}) if self.benchmark and ranked else None
        if rules and rules.ablation and rules.ablation.sweep not in kept:
            rules = rules.model_copy(update={"ablation": None})
        published = self.published if self.published and self.published.sweep in kept else None
        sweeps = {name: sweep for name, sweep in self.sweeps.items() if name in kept}
        return self.model_copy(update={"sweeps": sweeps, "benchmark": rules, "published": published})

    @model_validator(mode="before")
    @classmethod
    def _claim_per_query(cls, plain: Any) -> Any:
        if isinstance(plain, dict) and isinstance(plain.get("claims"), list):
            return plain | {"claims": [claim for entry in plain["claims"] for claim in _per_query(entry)]}
        return plain

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        users: list[Claim | Published] = [*self.claims, *filter(None, [self.published])]
        for sweep in (*(user.sweep for user in users), *self.contested):
            if sweep not in self.sweeps:
                raise ValueError(f"there is no sweep {sweep!r}; expected one of {', '.join(self.sweeps)}")
        if BASELINE in self.variants:
            raise ValueError(f"the variant name {BASELINE!r} is taken")
        names = [name for sweep in self.sweeps.values() for name in sweep.figures]
        for name in (name for name in names if names.count(name) > 1):
            raise ValueError(f"two sweeps have a figure {name!r}, and one would replace the other's files")
        return self


def _per_query(entry: Any) -> Iterator[Any]:
    """`queries` makes a claim for each: a list of names, or their published values."""
    if not isinstance(entry, dict) or not isinstance(entry.get("queries"), list | dict):
        yield entry
        return
    shared = dict(entry)
    queries = shared.pop("queries")
    for query in queries:
        yield shared | {"query": query} | ({"published": queries[query]} if isinstance(queries, dict) else {})
