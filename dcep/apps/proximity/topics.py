"""The proximity events of a run, as its config gives them."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from dcep.apps.proximity.deployment import Distance, ServiceSettings
from dcep.apps.proximity.events import EventType, Order, Routing, ValueType
from dcep.apps.proximity.filters import ContentFilter
from dcep.apps.proximity.producer import MAX_PERSISTENCE
from dcep.core.readings import value_of
from dcep.core.settings import Integer, Number, Period, Seconds, Settings, Text, choices
from dcep.core.shapes import Circle, Rectangle, Shape
from dcep.errors import InputError
from dcep.scenario.workloads.sensors import Distribution

MAX_TOPICS = MAX_IDLE = 1_000

Length = Annotated[Number, Field(ge=-1e9, le=1e9)]
Name = Annotated[str, Field(pattern=r"^[^\W\d]\w{0,63}$")]
Labels = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Parameter = Distribution | Literal["location", "time"]  # the last two are the producer's, as it raises


def _without_nulls(content: Any) -> Any:
    """An override merges with the parameters that are there, and null takes one out."""
    return (
        {key: each for key, each in content.items() if each is not None}
        if isinstance(content, dict)
        else content
    )


def _type_of(key: str, parameter: Parameter) -> ValueType:
    if isinstance(parameter, str):
        return parameter
    texts = {isinstance(value_of(str(each)), str) for each in parameter.among or [0]}
    if len(texts) > 1:
        raise InputError(f"content.{key}: expected numbers or words, not both")
    return "text" if True in texts else "number"


class Topic(Settings):
    """An event type, who raises it where, and who subscribes. Times count from the first event."""

    subject: Annotated[Text, Field(min_length=1, max_length=100)]
    content: Annotated[dict[Name, Parameter], BeforeValidator(_without_nulls), Field(max_length=100)]
    producers: Labels | None
    period_s: Period
    start_s: Seconds
    end_s: Seconds | None
    shape: Literal["circle", "rectangle"]
    radius_m: Length
    width_m: Length | None
    height_m: Length | None
    reference: tuple[Length, Length] | None
    moving: bool
    at: tuple[Length, Length] | None
    routing: Routing
    order: Order
    persistence: Annotated[Integer, Field(ge=0, le=MAX_PERSISTENCE)]
    expiry_s: Seconds | None
    consumers: Labels | None
    filter: Annotated[str, BeforeValidator(lambda text: "" if text is None else text)]
    subscribe_s: Seconds | None
    unsubscribe_s: Seconds | None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.moving and self.at:
            raise ValueError("a moving proximity is anchored to its producer, and takes no `at`")
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError("end_s must come after start_s")
        if None not in (self.subscribe_s, self.unsubscribe_s) and self.unsubscribe_s <= self.subscribe_s:  # type: ignore[operator]
            raise ValueError("unsubscribe_s must come after subscribe_s")
        try:
            _ = self.area, self.type
        except InputError as error:
            raise ValueError(str(error)) from None
        try:
            ContentFilter.parse(self.filter).check(self.type)
        except InputError as error:
            raise ValueError(f"filter: {error}") from None
        return self

    @property
    def area(self) -> Shape:
        if self.shape == "circle":
            return Circle(self.radius_m)
        width_m, height_m = (
            2 * self.radius_m if side is None else side for side in (self.width_m, self.height_m)
        )
        return Rectangle(width_m, height_m, self.reference or (width_m / 2, height_m / 2))

    @cached_property
    def type(self) -> EventType:
        parameters = {key: _type_of(key, each) for key, each in self.content.items()}
        return EventType(self.subject, parameters, self.order, self.persistence, self.routing)


class ProximityEvents(Topic, ServiceSettings):
    name: str = ""
    duration_s: Period
    discovery_range_m: Distance | None
    discovery_ranges: dict[Text, Distance | None]
    others: Annotated[list[Topic], Field(max_length=MAX_TOPICS)]
    idle_types: Annotated[Integer, Field(ge=0, le=MAX_IDLE)]
    idle_subscriptions: Annotated[Integer, Field(ge=0, le=MAX_IDLE)]
    timed: bool

    @model_validator(mode="before")
    @classmethod
    def _others_inherit(cls, plain: Any) -> Any:
        if not isinstance(plain, dict) or not isinstance(plain.get("others"), list):
            return plain
        for key in (key for each in plain["others"] if isinstance(each, dict) for key in each):
            if key not in Topic.model_fields:
                raise ValueError(
                    f"others: an entry has no key {key!r}; {choices(str(key), Topic.model_fields)}"
                )
        own = {key: value for key, value in plain.items() if key in Topic.model_fields}
        return plain | {
            "others": [own | each if isinstance(each, dict) else each for each in plain["others"]]
        }

    @model_validator(mode="after")
    def _one_type_a_subject(self) -> Self:
        types: dict[str, EventType] = {}
        for topic in self.topics().values():
            if types.setdefault(topic.subject, topic.type) != topic.type:
                raise ValueError(
                    f"{topic.subject} has two types; parameters, order, persistence and routing must agree"
                )
        return self

    def topics(self) -> dict[str, Topic]:
        """By their keys in the config."""
        return {"proximity": self} | {f"proximity.others.{at}": each for at, each in enumerate(self.others)}
