"""How a payload looks on the network, and in the log."""

from collections.abc import Mapping

from dcep.cep.events import Event
from dcep.cep.operators import Operator
from dcep.middleware.context import Context
from dcep.middleware.messages import (
    APPLICATION,
    Adapting,
    Answer,
    Call,
    Delivery,
    FeedRequest,
    Fetch,
    Instruction,
    Kind,
    Notice,
    Order,
    Payload,
    Piece,
    Recovering,
    Release,
    Relief,
    Status,
    Subscription,
    Unsubscription,
    tag,
)
from dcep.middleware.records import Content
from dcep.network.base import MAX_PAYLOAD_BYTES

NUMBER_BYTES = 4  # also of an address or an id
PIECE_BYTES = 1400


def operator_size(operator: Operator) -> int:
    """It travels as its text."""
    return len(str(operator).encode())


def event_size(event: Event, event_bytes: int, payloads: Mapping[str, int]) -> int:
    if not payloads:
        return event_bytes
    return event_bytes + max(payloads.get(reading.stream, 0) for reading in event.behind())


def piece_sizes(size: int) -> list[int]:
    full, rest = divmod(size - 1, PIECE_BYTES)
    return [PIECE_BYTES] * full + [rest + 1]


def describe(payload: Payload, context: Context) -> tuple[int, int]:
    """Its tag and its size."""
    settings = context.settings
    if isinstance(payload, Delivery):
        event = payload.parcel.event
        if not event:
            return tag(Kind.MARKER, payload.query), settings.marker_bytes
        return tag(Kind.EVENT, payload.query), event_size(event, settings.event_bytes, context.payload_bytes)
    if isinstance(payload, Call | Answer):
        return tag(Kind.PLACEMENT, payload.query), payload.size
    if isinstance(payload, Instruction):
        return tag(payload.kind, payload.query), payload.size
    if isinstance(payload, Piece):
        return tag(Kind.MIGRATION, payload.query), payload.size
    if isinstance(payload, Adapting | Fetch | Release | Relief | Recovering):
        kind = Kind.ADAPTATION if isinstance(payload, Adapting) else Kind.MIGRATION
        size = settings.marker_bytes + NUMBER_BYTES * _numbers_in(payload)
        return tag(kind, payload.query), min(size, MAX_PAYLOAD_BYTES)
    if isinstance(payload, Subscription):
        replicas = max(0, len(payload.assignment.parent_hosts) - 1)
        kind, extra = Kind.SUBSCRIPTION, operator_size(payload.operator) + NUMBER_BYTES * replicas
    elif isinstance(payload, FeedRequest):
        kind, extra = Kind.SUBSCRIPTION, len(payload.stream.encode())
    else:
        kind, extra = Kind.UNSUBSCRIPTION if isinstance(payload, Unsubscription) else Kind.RECONFIGURATION, 0
    return tag(kind, payload.query), min(settings.subscription_bytes + extra, MAX_PAYLOAD_BYTES)


def _numbers_in(payload: Adapting | Fetch | Release | Relief | Recovering) -> int:
    """Beyond what its header holds."""
    if isinstance(payload, Status):
        return 2 * len(payload.hops) + len(payload.rates_hz) + len(payload.awaits)
    return len(payload.events) if isinstance(payload, Fetch | Release) else 0


def content_of(payload: Payload, id: int) -> Content:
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
    if isinstance(payload, Piece | Fetch):
        return Content(id, id, operator_id=payload.transfer.key[1])
    if isinstance(payload, Notice | Order | Status | Release | Relief | Recovering):
        return Content(id, id, operator_id=payload.key[1])
    return Content(id, id)
