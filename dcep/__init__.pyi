from .analysis.metrics.base import Metric as Metric
from .analysis.tables import format_table as format_table
from .api.parts import conform as conform
from .api.runs import Result as Result, run as run
from .api.sweeps import Sweep as Sweep, sweep as sweep
from .apps.base import Application as Application
from .apps.handle import ApplicationNode as ApplicationNode
from .cep.connectives import Operand as Operand, QueryOperator as QueryOperator
from .cep.functions import Aggregate as Aggregate, Function as Function, Running as Running
from .cep.operators import Operator as Operator
from .core.movement import Movement as Movement
from .core.randomness import Stream as Stream
from .errors import InputError as InputError
from .net.networks.dtn import CarryingProtocol as CarryingProtocol
from .net.networks.routed import RoutingNode as RoutingNode, RoutingProtocol as RoutingProtocol
from .net.transport.base import (
    Endpoint as Endpoint,
    Message as Message,
    Segment as Segment,
    Transport as Transport,
    TransportModel as TransportModel,
)
from .net.transport.fixed_timer import Resending as Resending
from .placement.base import (
    Decision as Decision,
    Heard as Heard,
    NoRoute as NoRoute,
    Policy as Policy,
    Unplaceable as Unplaceable,
    View as View,
    by_group as by_group,
    copied as copied,
    host as host,
    on_producers as on_producers,
    relay as relay,
    replicate as replicate,
)
from .placement.planning import Peer as Peer, Planner as Planner
from .placement.problem import Problem as Problem
from .placement.triggers import Outlook as Outlook, Trigger as Trigger
from .scenario.mobility.area import MobilityModel as MobilityModel
from .scenario.mobility.base import Scenario as Scenario
from .scenario.roles import Roles as Roles
from .scenario.workloads.base import Workload as Workload
from .scenario.workloads.sensors import Sensors as Sensors
from .study.conformance import check_policy as check_policy
from .study.plotting import plot as plot
from .study.reading import read as read, summarise as summarise
from .traces.base import Head as Head, Samples as Samples, TraceFile as TraceFile, TraceFormat as TraceFormat

__version__: str
