"""Each stream is the proximity events that its source is delivered. The run supplies them."""

from collections.abc import Collection, Iterable, Sequence

from dcep.core.readings import LOCATION, Demand
from dcep.core.settings import Period, Text
from dcep.errors import InputError
from dcep.scenario.workloads.base import Sample, Workload


class FromProximity(Workload, kind="proximity"):
    subjects: dict[Text, Text] = {}  # by stream, as {A:warning}; else a stream reads the subject of its name
    nodes: dict[Text, Text] = {}  # that subscribe, by stream; else the stream's source, or the sink
    filters: dict[Text, str] = {}  # of those subscriptions, by stream, as {A:"place within 100"}
    wait_s: Period = 0.5  # after its raising, an event is passed on; if it comes later, it is dropped

    def subject(self, stream: str) -> str:
        return self.subjects.get(stream, stream)

    def named_streams(self) -> dict[str, Collection[str]]:
        return super().named_streams() | {"subjects": self.subjects, "filters": self.filters}

    def attribute_names(self) -> Collection[str]:
        return LOCATION

    def check(self, demand: Demand) -> None:
        """Their attributes are the event types', which the run checks."""

    def check_producers(self, stream: str, labels: Sequence[str]) -> None:
        raise InputError(
            f"scenario.sources.{stream}: with workload=proximity, one node subscribes for a stream; name it"
        )

    def length_s(self, demand: Demand) -> float:
        return 0  # it has no readings of its own

    def size(self, demand: Demand) -> int:
        return 0

    def samples(self, demand: Demand, seed: int) -> Iterable[Sample]:
        return ()
