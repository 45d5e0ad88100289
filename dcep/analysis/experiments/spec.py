"""What the ns-3 validation and the scalability study claim, as data."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from dcep.core.settings import Number, Settings


class CaseFamily(Settings):
    """Cases that are judged and drawn apart from the others."""

    title: str
    cases: list[str]
    mean_delivery: Number
    routing_bytes_percent: Number


class Agreement(Settings):
    """How close to ns-3 is close enough. Cases are chosen by shell patterns."""

    loaded: list[str]
    few_deliveries: list[str]
    delivery: Number
    delivery_loaded: Number
    mean_delivery: Number
    mean_source_delivery: Number
    delay_p90_percent: Number
    olsr_bytes_percent: Number
    families: dict[Annotated[str, Field(pattern=r"^\w+$")], CaseFamily] = {}  # by a name for their figures


class TimingClaim(Settings):
    """A statement about one of `scalability.QUANTITIES`, or how it differs from another sweep's."""

    claim: str
    section: str = ""
    quantity: Literal["exponent", "forwarding_exponent", "added_percent", "added_percent_per_ten", "cpu_s"]
    sweep: str
    against: str | None = None
    published: Number | None = None
    tolerance: Annotated[Number, Field(gt=0)] | None = None  # of a percentage, 10 points by default
    direction: Literal["above", "below"] | None = None
    neutral: Number = 0

    @model_validator(mode="after")
    def _decidable(self) -> Self:
        if self.published is None and self.direction is None:
            raise ValueError("expected a published value or a direction")
        if self.published is not None and self.tolerance is None and "percent" not in self.quantity:
            raise ValueError(f"a published {self.quantity} needs a tolerance")
        return self
