"""Only a list of the events that it holds travels. The new host fetches them from upstream buffers."""

from typing import Annotated

from pydantic import Field

from dcep.middleware.components.migrations.base import Events, Migration
from dcep.settings import Integer


class Rebuild(Migration):
    release_events: Annotated[Integer, Field(ge=1)] | None = 32

    events = Events.FETCHED
