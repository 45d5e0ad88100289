"""How range queries are asked and answered."""

from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.cep.operators import parts
from dcep.cep.splitting import QueryText, compile_query
from dcep.core.settings import Integer, Number, Period, Seconds, Settings, Text
from dcep.core.shapes import Circle
from dcep.net.location import LocationSettings

MAX_CONSUMERS = 1_000

Labels = Annotated[list[Text], Field(min_length=1)]


class MobileQuery(Settings):
    name: str = ""
    text: QueryText | None = None  # its query, where `query` is a continuous one beside it
    consumers: Annotated[Integer, Field(ge=1, le=MAX_CONSUMERS)] | Labels
    sensors: Labels | None
    brokers: Annotated[Integer, Field(ge=1)] | Labels
    start_s: Seconds
    range_m: Annotated[Number, Field(le=1e9)]
    switch_m: Annotated[Number, Field(ge=0.001, le=1e9)]
    lookback_s: Seconds
    history: Literal["none", "sources", "brokers"]
    history_s: Seconds
    proactive: bool
    lead_s: Period
    reuse: bool
    min_overlap: Annotated[Number, Field(gt=0, le=1)]
    patience_s: Period | None
    abandon_s: Period | None
    location: LocationSettings

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.range_m > 0:
            raise ValueError("the shape is empty: range_m must be above 0")
        if not self.location.period_s:
            raise ValueError("ranges switch at a fix, so location.period_s must be above 0")
        return self

    def named_parts(self) -> Iterable[Settings]:
        return parts(compile_query(self.text)) if self.text else ()

    @property
    def circle(self) -> Circle:
        return Circle(self.range_m)

    def stands_for(self, apart_m: float, same_start: bool) -> bool:
        """Whether a range may be answered by one that is so far from it. At 1, nothing may differ."""
        return self.circle.overlap(apart_m) >= self.min_overlap - 1e-9 and (
            same_start or self.min_overlap < 1
        )
