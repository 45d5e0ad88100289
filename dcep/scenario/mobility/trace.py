"""Replays movement or contacts from a file."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, Literal, NamedTuple, Self

import numpy as np
from pydantic import model_validator

from dcep.core.movement import Floats, Movement, Odometry
from dcep.core.randomness import Stream
from dcep.core.settings import IF_GIVEN, Period, Text
from dcep.errors import InputError
from dcep.scenario.classes import Spot
from dcep.scenario.mobility.base import Metres, NodeCount, Scenario
from dcep.scenario.roles import Roles
from dcep.traces.base import Measurements
from dcep.traces.contacts import Contacts
from dcep.traces.replay import Replay

DEFAULT_STREAMS = "ABCDEF"


class _Participants(NamedTuple):
    nodes: list[int]  # of the file; those at fixed points follow them
    points: list[tuple[float, float]]
    roles: Roles


class Trace(Scenario, Replay, kind="trace"):
    range_m: Metres = 250  # ns-2's default; a contact trace needs none
    # a list of labels, or how many to draw by the seed; null takes all
    nodes: NodeCount | list[Text] | None = None
    # or draw so many that on average this many are there at a time, where nodes come and go
    nodes_at_once: Annotated[NodeCount | None, IF_GIVEN] = None
    sink: Text | None = None  # a node's label
    # [7,12] for streams A and B, or {A:7,B:12}; {A:[7,8]}, a pattern or a class gives many producers
    sources: dict[str, Text | list[Text]] | None = None
    sink_at: Spot | None = None  # or add a node that stands at [x,y], or at {latitude:53.4,longitude:-2.9}
    sources_at: dict[str, Spot] | None = None  # or add nodes, as {A:[x,y],B:[x,y]}
    # how to choose the sink if none is given, and sources A to F if none is; random goes by the seed
    pick: Literal["longest_present", "random"] = "longest_present"
    # presence counts over this much of the run, so that all queries get the same roles; ties go by the rest
    pick_over_s: Period = 600.0

    @model_validator(mode="after")
    def _each_role_once(self) -> Self:
        if self.sink is not None and self.sink_at is not None:
            raise ValueError("give sink or sink_at, not both")
        if self.nodes is not None and self.nodes_at_once is not None:
            raise ValueError("give nodes or nodes_at_once, not both")
        for stream in sorted(set(self.sources or ()) & set(self.sources_at or ())):
            raise ValueError(f"stream {stream} is in both sources and sources_at")
        return self

    def whole(self) -> Movement | Contacts:
        content = self.recording().content
        if isinstance(content, Measurements):
            wrong = f"scenario.trace: {self.trace} holds readings; give it as workload.trace"
            raise InputError("\n".join([wrong, *self.rivals()]))
        return content

    @property
    def has_positions(self) -> bool:
        return isinstance(self.whole(), Movement)

    def span(self) -> tuple[float, float]:
        whole, last_s = self.whole(), self.recording().end_s
        if isinstance(whole, Movement):  # a last leg may go on after the file's last line
            last_s = max(last_s, whole.last_s)
        return self.span_s("scenario", last_s)

    def _window(self, duration_s: float) -> tuple[float, float]:
        """The start and length of the stretch of the file that fills so long a run."""
        start_s, length_s = self.span()[0], duration_s * self.speed_factor
        return start_s, length_s if self.end_s is None else min(length_s, self.end_s - start_s)

    def roles(self, seed: int) -> Roles:
        return self._participants(seed).roles

    def movement(self, seed: int, duration_s: float) -> Movement | Contacts:
        chosen = self._participants(seed)
        played = self.whole().subset(chosen.nodes).window(*self._window(duration_s), self.speed_factor)
        if isinstance(played, Contacts):
            return played
        tracks = [played.track(node) for node in range(played.nodes)]
        return Movement.from_tracks(
            [*tracks, *([(0, *point)] for point in chosen.points)], chosen.roles.labels
        )

    def played(self, label: str) -> tuple[Floats, Odometry | None] | None:
        """A node's corners in the run's time, also those before it, with what the file says at each.

        None if the file lacks it. Where the replay cuts its motion short, it jumps to rest without braking.
        """
        whole, odometry = self.whole(), self.recording().odometry
        if not isinstance(whole, Movement) or (node := _by_label(whole).get(label)) is None:
            return None
        rows, corners = np.arange(*whole.offsets[node : node + 2]), whole.track(node)
        last_s = min(np.inf if self.end_s is None else self.end_s, corners[-1, 0] if odometry else np.inf)
        rests = last_s <= corners[-1, 0] and not np.isnan(whole.trajectory(node).at(last_s)[0])
        if rests:
            kept, place = max(1, int(np.sum(corners[:, 0] <= last_s))), whole.position(node, last_s)
            ending = [(last_s, *place), (last_s, np.nan, np.nan), (last_s, *place)]
            corners = np.vstack([corners[:kept].clip(max=(last_s, np.inf, np.inf)), ending])
            rows = rows[np.arange(kept + 3).clip(max=kept - 1)]
        if odometry:
            odometry = odometry.at(rows)._replace(speed=odometry.speed[rows] * self.speed_factor)
            odometry.speed[-1] *= not rests
        return (corners - (self.span()[0], 0, 0)) / (self.speed_factor, 1, 1), odometry

    def warnings(self, seed: int, streams: Sequence[str], readings_end_s: float) -> list[str]:
        start_s, last_s = self.span()
        lasts_s = (last_s - start_s) / self.speed_factor
        found = self.reader_warnings()
        if 0 < lasts_s < readings_end_s:
            found.append(f"{self.trace} ends {lasts_s:,.0f} s into the run, before the readings do")
        chosen, cast = self._participants(seed), self.checked_roles(seed)
        # From the subscription to the last reading, the query's own nodes should be there.
        start_s, length_s = self._window(readings_end_s)
        skipped_s = min(self.warmup_s * self.speed_factor, length_s)
        needed_s = length_s - skipped_s
        seconds = _presence_s(self.whole(), start_s + skipped_s, needed_s)
        if isinstance(self.nodes, int) and cast.producers and self.has_positions and needed_s > 1:
            at_once = seconds[chosen.nodes].sum() / needed_s
            if at_once < 0.9 * self.nodes:
                found.append(
                    f"of scenario.nodes={self.nodes}, {at_once:.0f} are there at a time; see nodes_at_once"
                )
        roles = {"the sink": cast.sink} | {
            f"source {stream}": cast.sources[stream] for stream in streams if stream in cast.sources
        }
        for role, node in roles.items():
            share = seconds[chosen.nodes[node]] / needed_s if node < len(chosen.nodes) and needed_s > 1 else 1
            if share < 0.99 if self.has_positions else share == 0:
                state = f"is absent for {1 - share:.0%} of" if self.has_positions else "has no contact in"
                found.append(
                    f"{role}, node {chosen.roles.labels[node]}, {state} the subscription and readings"
                )
        return found

    def _find(self, key: str, label: str) -> int:
        labels = self.whole().labels
        try:
            return labels.index(label)
        except ValueError:
            known = f"its {len(labels)} nodes run from {labels[0]} to {labels[-1]}"
            raise InputError(f"scenario.{key}: {self.trace} has no node {label!r}; {known}") from None

    @property
    def _origin_degrees(self) -> tuple[float, float] | None:
        return self.recording().origin

    def _participants(self, seed: int) -> _Participants:
        labels = self.whole().labels
        seconds = _presence_s(self.whole(), *self._window(self.pick_over_s))
        # Roles are keyed by stream, and the sink by None.
        # Any other name, such as a class's, is looked up once the classes are known.
        known, given = {label: node for node, label in enumerate(labels)}, dict(self.sources or {})
        named: dict[str | None, int] = {
            role: known[at]
            for role, at in [*given.items(), (None, self.sink)]
            if isinstance(at, str) and at in known
        }
        listed = {
            known[at] for each in given.values() if isinstance(each, list) for at in each if at in known
        }
        spots: dict[str | None, Spot] = dict(sorted((self.sources_at or {}).items()))
        if self.sink_at is not None:
            spots[None] = self.sink_at
        nodes = self._subset(seed, {*named.values(), *listed}, seconds)

        free = [node for node in nodes if node not in named.values() and node not in listed]
        if self.pick == "random":
            free = _shuffled(free, seed, "roles", seconds)
        else:
            start_s, last_s = self.span()
            overall = _presence_s(self.whole(), start_s, last_s - start_s)
            free.sort(key=lambda node: (-seconds[node], -overall[node]))
        if None not in named and None not in spots:
            if not free and self.sink is None:
                raise InputError("scenario.sink: every node is a source; name the one that is also the sink")
            named[None] = free.pop(0) if self.sink is None else nodes[0]
        if self.sources is None and self.sources_at is None:
            named |= zip(DEFAULT_STREAMS, free, strict=False)

        at = {role: nodes.index(node) for role, node in named.items()}
        at |= {role: len(nodes) + index for index, role in enumerate(spots)}
        added = ["(sink)" if role is None else f"(source {role})" for role in spots]
        sources = {role: node for role, node in at.items() if role is not None}
        roles = Roles((*(labels[node] for node in nodes), *added), at[None], sources)
        keys = ["scenario.sink_at" if role is None else "scenario.sources_at" for role in spots]
        return _Participants(nodes, list(map(self.in_metres, spots.values(), keys)), roles)

    def _subset(self, seed: int, named: set[int], seconds: Floats) -> list[int]:
        """Nodes with a role are always in. For one seed, a larger count adds to a smaller one."""
        every = range(len(seconds))
        if self.nodes_at_once is not None:
            return self._so_many_at_once(self.nodes_at_once, seed, named, seconds)
        if self.nodes is None:
            return list(every)
        if isinstance(self.nodes, list):
            return sorted(named.union(self._find("nodes", label) for label in self.nodes))
        if not len(named) <= self.nodes <= len(every):
            raise InputError(
                f"scenario.nodes: expected {max(2, len(named))} to {len(every)}, the nodes of {self.trace}"
            )
        others = _shuffled([node for node in every if node not in named], seed, "subset", seconds)
        return sorted([*named, *others[: self.nodes - len(named)]])

    def _so_many_at_once(self, wanted: int, seed: int, named: set[int], seconds: Floats) -> list[int]:
        """The same draw, up to the count whose mean presence is nearest, over `pick_over_s` or the file."""
        if not self.has_positions:
            raise InputError("scenario.nodes_at_once: on a contact trace all are always there; give nodes")
        start_s, length_s = self._window(self.pick_over_s)
        length_s = min(length_s, self.span()[1] - start_s) or length_s
        others = [node for node in range(len(seconds)) if node not in named]
        drawn = [*sorted(named), *_shuffled(others, seed, "subset", seconds)]
        at_once = _presence_s(self.whole(), start_s, length_s)[drawn].cumsum() / length_s
        if wanted > round(at_once[-1]):
            raise InputError(f"scenario.nodes_at_once: {self.trace} has {round(at_once[-1])} at a time")
        return sorted(drawn[: max(2, len(named), int(abs(at_once - wanted).argmin()) + 1)])


@lru_cache(maxsize=4)
def _by_label(whole: Movement) -> dict[str, int]:
    return {label: node for node, label in enumerate(whole.labels)}


def _shuffled(nodes: list[int], seed: int, purpose: str, seconds: Floats) -> list[int]:
    """Those that never appear come last."""
    random = Stream(seed, purpose)
    lots = [random.uniform() for _ in seconds]
    return sorted(nodes, key=lambda node: (seconds[node] == 0, lots[node]))


@lru_cache(maxsize=64)
def _presence_s(whole: Movement | Contacts, start_s: float, length_s: float) -> Floats:
    """Rounded, so that nodes that are there throughout tie, and stay in the order of their labels."""
    return whole.window(start_s, length_s).presence_s().round(3)
