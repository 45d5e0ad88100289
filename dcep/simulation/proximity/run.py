"""A run of proximity events alone."""

from dcep.archive.runfile import Timings, Write
from dcep.middleware.devices import Devices
from dcep.simulation.proximity.cast import Cast
from dcep.simulation.proximity.config import ProximityConfig
from dcep.simulation.recorder import Recorder
from dcep.simulation.world import World


def play(config: ProximityConfig, write: Write) -> Timings:
    world, recorder = World(config, config.faults), Recorder(write, [])
    devices = Devices(world.network, recorder, config.resources, world.roles.labels)
    for fault in world.faults:
        devices.suffer(fault)
    cast = Cast(config, config.proximity, world, [])
    cast.start(devices, recorder)
    end_ns = devices.run(world.phases.horizon_ns)
    timings = cast.close()
    world.record(recorder, devices.power, [], end_ns)
    recorder.flush()
    return timings
