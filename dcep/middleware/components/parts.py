"""The components that a config chooses for every node, beside its network and placement."""

from typing import Annotated

from pydantic import SerializeAsAny

from dcep.adaptation.base import Adaptation
from dcep.adaptation.none import NoAdaptation
from dcep.middleware.components.activation.base import Activation
from dcep.middleware.components.activation.largest_first import LargestFirst
from dcep.middleware.components.dispatchers.base import Dispatcher
from dcep.middleware.components.dispatchers.first_copy import FirstCopy
from dcep.middleware.components.engines.base import Engine
from dcep.middleware.components.engines.progress import Progress
from dcep.middleware.components.migrations.base import Migration
from dcep.middleware.components.migrations.freeze import Freeze
from dcep.middleware.components.resource_managers.base import ResourceManager
from dcep.middleware.components.resource_managers.thresholds import Thresholds
from dcep.middleware.components.splitters.base import Splitter
from dcep.middleware.components.splitters.operators import Operators
from dcep.middleware.components.stores.base import DataStore
from dcep.middleware.components.stores.volatile import Volatile
from dcep.middleware.settings import ProcessingSettings, ResourceSettings
from dcep.placement._goals import Constraints, Objective
from dcep.settings import Settings, of_its_kind
from dcep.transport.adaptive import Adaptive
from dcep.transport.base import TransportModel


class Parts(Settings):
    transport: Annotated[SerializeAsAny[TransportModel], of_its_kind(TransportModel)] = Adaptive.option()
    cep: Annotated[SerializeAsAny[Engine], of_its_kind(Engine)] = Progress.option()
    splitting: Annotated[SerializeAsAny[Splitter], of_its_kind(Splitter)] = Operators.option()
    activation: Annotated[SerializeAsAny[Activation], of_its_kind(Activation)] = LargestFirst.option()
    resource_manager: Annotated[SerializeAsAny[ResourceManager], of_its_kind(ResourceManager)] = (
        Thresholds.option()
    )
    data_store: Annotated[SerializeAsAny[DataStore], of_its_kind(DataStore)] = Volatile.option()
    dispatcher: Annotated[SerializeAsAny[Dispatcher], of_its_kind(Dispatcher)] = FirstCopy.option()
    adaptation: Annotated[SerializeAsAny[Adaptation], of_its_kind(Adaptation)] = NoAdaptation.option()
    migration: Annotated[SerializeAsAny[Migration], of_its_kind(Migration)] = Freeze.option()
    objective: Objective = Objective()
    constraints: Constraints = Constraints()
    processing: ProcessingSettings = ProcessingSettings()
    resources: ResourceSettings = ResourceSettings()
