"""What consumers, brokers and sensors tell each other."""

from typing import NamedTuple

from dcep.apps.runtime.deployment import Deployment
from dcep.apps.runtime.messages import NUMBER_BYTES, Hosts, Port, QuerySpec, control
from dcep.core.movement import Point
from dcep.core.records import Kind
from dcep.net.transport.base import Header
from dcep.placement.baselines import Centralized

# In place of an operator, for ports: a consumer's, a root's store of results, and a store of readings.
CONSUMER, RESULTS, READINGS = -2, -3, -4
RANGE_BYTES = 32  # a centre and two times
_UNUSED = Centralized.option()  # the coordinator alone places a range's operators


def spec_of(query: int, generation: int = 0, from_ns: int = 0) -> QuerySpec:
    return QuerySpec(query, _UNUSED, from_ns, generation=generation)


class Ask(NamedTuple):
    """For the results of a range. The generation counts a consumer's requests."""

    query: int
    spec: QuerySpec
    consumer: int
    centre: Point
    switch_ns: int  # now, or as predicted
    hosts: Hosts = ()  # by operator, once a policy has chosen them

    def header(self, deployment: Deployment) -> Header:
        size = deployment.settings.subscription_bytes + RANGE_BYTES + NUMBER_BYTES * len(self.hosts)
        return control(Kind.SUBSCRIPTION, self.query, size)


class Install(NamedTuple):
    query: int
    ask: Ask
    operator: int

    def header(self, deployment: Deployment) -> Header:
        return self.ask.header(deployment)


class Start(NamedTuple):
    """Asks for a sensor's readings."""

    query: int
    ask: Ask
    sensor: int
    port: Port

    def header(self, deployment: Deployment) -> Header:
        return self.ask.header(deployment)


class _Ending(NamedTuple):
    query: int
    port: Port
    end_ns: int  # what ends before this is still wanted; 0 if nothing is
    sensor: int = -1

    def header(self, deployment: Deployment) -> Header:
        return control(Kind.UNSUBSCRIPTION, self.query, deployment.settings.subscription_bytes)


class Leave(_Ending):
    """A consumer's port has no more use for results."""


class Remove(_Ending):
    """The port's operator goes, once it has had its inputs."""


class Stop(_Ending):
    """A leaf has no more use for a sensor's readings."""
