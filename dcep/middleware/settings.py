"""The middleware's timers and message sizes."""

from typing import Annotated

from pydantic import Field

from dcep.settings import Integer, Number, Period, Settings

Size = Annotated[Integer, Field(ge=1, le=2000)]


class MiddlewareSettings(Settings):
    resend_s: Period
    resend_jitter: Annotated[Number, Field(ge=0, le=0.9)]
    marker_interval_s: Period
    event_bytes: Size
    marker_bytes: Size
    ack_bytes: Size
    subscription_bytes: Size
