"""The components that a config chooses for every node, beside its network and placement."""

from typing import Annotated

from pydantic import SerializeAsAny

from dcep.adaptation.base import Adaptation
from dcep.adaptation.none import NoAdaptation
from dcep.middleware.activation.base import Activation
from dcep.middleware.activation.largest_first import LargestFirst
from dcep.middleware.dispatchers.base import Dispatcher
from dcep.middleware.dispatchers.first_copy import FirstCopy
from dcep.middleware.engines.base import Engine
from dcep.middleware.engines.progress import Progress
from dcep.middleware.migrations.base import Migration
from dcep.middleware.migrations.freeze import Freeze
from dcep.middleware.resource_managers.base import ResourceManager
from dcep.middleware.resource_managers.thresholds import Thresholds
from dcep.middleware.settings import ProcessingSettings, ResourceSettings
from dcep.middleware.splitters.base import Splitter
from dcep.middleware.splitters.operators import Operators
from dcep.middleware.stores.base import DataStore
from dcep.middleware.stores.volatile import Volatile
from dcep.placement._goals import Constraints, Objective
from dcep.settings import Settings, of_its_kind


class Parts(Settings):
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
