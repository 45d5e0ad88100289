"""A run of proximity events alone."""

from dcep.archive.runfile import Timings, Write
from dcep.middleware.overlay import Overlay
from dcep.middleware.parts import Parts
from dcep.simulation.proximity.cast import Cast
from dcep.simulation.proximity.config import NO_MIDDLEWARE, ProximityConfig
from dcep.simulation.recorder import Recorder
from dcep.simulation.world import World


def play(config: ProximityConfig, write: Write) -> Timings:
    world, recorder = World(config, config.faults), Recorder(write, [])
    parts = Parts(resources=config.resources)
    overlay = Overlay(
        world.network, recorder, NO_MIDDLEWARE, roles=world.roles, readings=0, seed=config.seed, parts=parts
    )
    for fault in world.faults:
        overlay.suffer(fault)
    cast = Cast(config, config.proximity, world, [])
    cast.start(overlay.medium, recorder)
    end_ns = overlay.run(world.phases.horizon_ns)
    timings = cast.close()
    world.record(recorder, overlay.power, [], end_ns)
    recorder.flush()
    return timings
