"""One run, of whichever sort."""

from dcep.archive.runfile import Timings, Write
from dcep.simulation.base import Config
from dcep.simulation.mobile import run as mobile
from dcep.simulation.mobile.config import MobileConfig
from dcep.simulation.proximity import run as proximity
from dcep.simulation.proximity.config import ProximityConfig
from dcep.simulation.standing import run as standing
from dcep.simulation.standing.config import StandingConfig
from dcep.simulation.totals import totalling


def simulate(config: Config, write: Write) -> Timings:
    """Hands `write` the rows of each table, in chunks."""
    if config.log.level == "full":
        return _play(config, write)
    with totalling(write) as write_totals:
        return _play(config, write_totals)


def _play(config: Config, write: Write) -> Timings:
    if isinstance(config, ProximityConfig):
        return proximity.play(config, write)
    if isinstance(config, MobileConfig):
        return mobile.play(config, write)
    assert isinstance(config, StandingConfig)
    return standing.play(config, write)
