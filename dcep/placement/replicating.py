"""Policies for networks with partitions, which replicate operators."""

from collections.abc import Collection, Sequence
from typing import Literal

from dcep.cep.operators import Operator
from dcep.core.settings import Text, choices
from dcep.errors import InputError
from dcep.placement.base import (
    Decision,
    NoRoute,
    Policy,
    Unplaceable,
    View,
    at_source,
    host,
    relay,
    replicate,
)
from dcep.placement.route_based import TopologyTree


class OneHopNeighbors(Policy, kind="one_hop_neighbors"):
    """One-Hop Neighbors, after Kamisiński, Goebel and Plagemann.

    A leaf runs on its source, and every other operator on each of the sink's neighbours.
    """

    replicates = True

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        neighbours = view.neighbours()
        if not neighbours and len(operators) > 1:
            raise NoRoute
        return {
            operator.id: at_source(operator, view.source(operator.stream))
            if operator.stream
            else replicate(neighbours)
            for operator in operators
        }


HERE = -1  # in place of a remote partition's leader


class RemoteAreas(Policy, kind="remote_areas"):
    """Remote Areas, after Kamisiński, Goebel and Plagemann.

    What concerns the deciding node's own partition is placed by Topology Tree. A subtree that concerns one
    remote partition is sent to a source there, which does the same. What concerns several runs on every
    ferry.
    """

    # each remote partition's streams, as [[B],[C,D]]; null is the scenario's
    areas: list[list[Text]] | None = None
    ferries: list[Text] | None = None  # their labels, as [7,8]; null is the scenario's
    without_ferries: Literal["fail", "sink"] = "sink"  # the sink then takes their operators; or fail
    retries: bool = True  # whether an unlisted source is remote only after middleware.placement_patience_s

    replicates = True

    def check(self, labels: Collection[str], streams: Collection[str]) -> None:
        listed = [stream for area in self.areas or () for stream in area]
        for stream in listed:
            if stream not in streams:
                raise InputError(
                    f"placement.areas: there is no stream {stream!r}; {choices(stream, streams)}"
                )
            if listed.count(stream) > 1:
                raise InputError(f"placement.areas: stream {stream} is listed twice")
        for label in (label for label in self.ferries or () if label not in labels):
            raise InputError(f"placement.ferries: there is no node {label!r}")

    def place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        unlisted = {each.stream for each in operators if each.stream}.difference(*self._areas(view))
        # In order, as on demand each question about a route takes time.
        if not self.retries or all(self._leader(stream, view) == HERE for stream in sorted(unlisted)):
            return self._place(operators, view)
        try:  # a route may only be missing for the moment
            raise NoRoute(otherwise=self._place(operators, view))
        except Unplaceable:
            raise NoRoute from None

    def _areas(self, view: View) -> Sequence[Sequence[str]]:
        return view.remote_areas if self.areas is None else self.areas

    def _place(self, operators: Sequence[Operator], view: View) -> dict[int, Decision]:
        concerns: dict[int, set[int]] = {}
        for operator in operators:
            inputs = (concerns[child] for child in operator.children)
            concerns[operator.id] = (
                {self._leader(operator.stream, view)} if operator.stream else set().union(*inputs)
            )
        decisions = TopologyTree.option().place(
            [each for each in operators if concerns[each.id] == {HERE}], view
        )
        for operator in operators:
            remote = concerns[operator.id] - {HERE}
            if len(remote) > 1:
                decisions[operator.id] = self._on_ferries(view)
            elif remote:  # with an input from here too, the routes to its children part here
                decisions[operator.id] = host(view.node) if HERE in concerns[operator.id] else relay(*remote)
        return decisions

    def _leader(self, stream: str, view: View) -> int:
        """Who places operators in a source's partition. An unlisted source out of reach is on its own."""
        for area in self._areas(view):
            if stream in area:
                sources = [view.source(each) for each in area]
                return HERE if view.node in sources else sources[0]
        try:
            view.next_hop(view.source(stream))
        except NoRoute:
            return view.source(stream)
        return HERE

    def _on_ferries(self, view: View) -> Decision:
        ferries = view.ferries if self.ferries is None else sorted(set(map(view.named, self.ferries)))
        if ferries:
            return replicate(ferries)
        if self.without_ferries == "sink":
            return host(view.node)
        raise Unplaceable("an operator concerns several remote partitions, and there are no ferries")
