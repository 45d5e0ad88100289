"""How a payload looks on the network, and in the log."""

from dcep.middleware.context import Context
from dcep.middleware.messages import (
    APPLICATION,
    Ack,
    Delivery,
    FeedRequest,
    Kind,
    Payload,
    Subscription,
    Unsubscription,
    tag,
)
from dcep.middleware.records import Content
from dcep.network.base import MAX_PAYLOAD_BYTES

ADDRESS_BYTES = 4


def describe(payload: Payload, context: Context) -> tuple[int, int]:
    """Its tag and its size."""
    settings = context.settings
    if isinstance(payload, Delivery):
        event = payload.parcel.event
        if not event:
            return tag(Kind.MARKER, payload.query), settings.marker_bytes
        size, payloads = settings.event_bytes, context.payload_bytes
        if payloads:
            size += max(payloads.get(reading.stream, 0) for reading in event.behind())
        return tag(Kind.EVENT, payload.query), size
    if isinstance(payload, Subscription):
        replicas = max(0, len(payload.assignment.parent_hosts) - 1)
        kind, extra = Kind.SUBSCRIPTION, len(str(payload.operator).encode()) + ADDRESS_BYTES * replicas
    elif isinstance(payload, FeedRequest):
        kind, extra = Kind.SUBSCRIPTION, len(payload.stream.encode())
    else:
        kind, extra = Kind.UNSUBSCRIPTION if isinstance(payload, Unsubscription) else Kind.RECONFIGURATION, 0
    return tag(kind, payload.query), min(settings.subscription_bytes + extra, MAX_PAYLOAD_BYTES)


def content_of(payload: Payload | Ack, id: int) -> Content:
    if isinstance(payload, Delivery):
        parcel = payload.parcel
        progress_ns = parcel.progress_ns if payload.awaited and parcel.progress_ns >= 0 else None
        return Content(id, id, parcel.event.id if parcel.event else None, progress_ns)
    if isinstance(payload, Subscription):
        return Content(id, id, operator_id=payload.operator.id)
    if isinstance(payload, FeedRequest):
        return Content(id, id, operator_id=payload.ports[0].operator)
    if isinstance(payload, Unsubscription) and payload.port.operator != APPLICATION:
        return Content(id, id, operator_id=payload.port.operator)
    return Content(id, id)
