"""A run of proximity events alone."""

from dcep.archive.runfile import Timings, Write
from dcep.middleware.components.parts import Parts
from dcep.middleware.overlay import Overlay
from dcep.middleware.settings import MiddlewareSettings
from dcep.simulation.proximity.cast import Cast
from dcep.simulation.proximity.config import ProximityConfig
from dcep.simulation.recorder import Recorder
from dcep.simulation.world import World

# The overlay is here for faults and batteries. No query runs on it.
_UNUSED = MiddlewareSettings(
    resend_s=1,
    resend_jitter=0,
    marker_interval_s=1,
    event_bytes=1,
    marker_bytes=1,
    ack_bytes=1,
    subscription_bytes=1,
)


def play(config: ProximityConfig, write: Write) -> Timings:
    world, recorder = World(config, config.faults), Recorder(write, [])
    parts = Parts(resources=config.resources)
    overlay = Overlay(
        world.network, recorder, _UNUSED, roles=world.roles, readings=0, seed=config.seed, parts=parts
    )
    for fault in world.faults:
        overlay.suffer(fault)
    cast = Cast(config, config.proximity, world, [])
    cast.start(overlay, recorder)
    end_ns = overlay.run(world.phases.horizon_ns)
    timings = cast.close()
    world.record(recorder, overlay.power, [], end_ns)
    recorder.flush()
    return timings
