"""Plays a user's own application, which has no ground truth: its metrics follow from what it logs."""

from collections.abc import Iterator
from functools import partial

from dcep.apps.handle import Setting
from dcep.apps.hosting import Host
from dcep.archive.runfile import Timings
from dcep.core.units import MAX_SECONDS, nanoseconds
from dcep.errors import InputError
from dcep.scenario.roles import Roles
from dcep.sim.config import RunConfig
from dcep.sim.world import Driver, World


class OwnDriver(Driver):
    def __init__(self, world: World) -> None:
        assert world.config.application
        self._world, self._application = world, world.config.application
        self._start_ns = world.phases.readings_ns
        self._end_ns = self._start_ns + nanoseconds(self._application.duration_s)

    @staticmethod
    def check(config: RunConfig, roles: Roles) -> None:
        assert config.application
        length_s = config.application.duration_s  # which a subclass may have declared anew, without bounds
        if not (isinstance(length_s, int | float) and 0.001 <= length_s <= MAX_SECONDS):
            raise InputError(
                f"application.duration_s: expected 0.001 to {MAX_SECONDS:,} s, found {length_s!r}"
            )

    @staticmethod
    def warnings(config: RunConfig) -> Iterator[str]:
        return iter(())

    def start(self) -> None:
        world, stack = self._world, self._world.stack
        setting = Setting(world.roles, world.config.network, self._end_ns)
        hosts = stack.install(partial(Host, application=self._application, setting=setting))
        for node in stack.nodes:
            stack.clock.after(self._start_ns, hosts[node.id].begin)
            stack.clock.after(self._end_ns, hosts[node.id].end)

    def finish(self) -> Timings:
        self._world.recorder.row("applications", self._application.kind, self._start_ns, self._end_ns)
        return {}
