"""The group `phy`: which of 802.11's physical layers the radios have, and the channel between them."""

import math
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from dcep.core.parts import Component
from dcep.core.settings import Number
from dcep.errors import InputError

THERMAL_DBM = 10 * math.log10(1.380649e-23 * 290 * 20e6 * 1000)  # in 20 MHz, at 290 K
FLOOR_DBM = -101  # in 20 MHz; a weaker signal is left out
DETECTION_DB = 4  # how far a preamble must be above noise and interference
_POWER_DEFAULTS = {
    "path_loss_exponent": 3.0,
    "nakagami_m": 0.0,
    "noise_figure_db": 7.0,
    "sensitivity_dbm": -82.0,
}
_POWER_KEYS = ("tx_power_dbm", "reference_loss_db", *_POWER_DEFAULTS)


class Power(NamedTuple):
    """A channel by received power, in multiples of the sensitivity, which is the mean at the range."""

    exponent: float
    nakagami_m: float
    noise: float
    carrier: float  # from which the medium is busy
    floor: float


class Phy(Component):
    """On the channel `disk` all keys but `channel` are null. On `power`, a null takes the value named."""

    # disk, or power: by received power. null is power if one of the keys below is given, and else disk.
    channel: Literal["disk", "power"] | None = None
    # It sets scenario.range_m. null is the power whose mean falls to the sensitivity at scenario.range_m.
    tx_power_dbm: Annotated[Number, Field(ge=-50, le=60)] | None = None
    # At one metre, only beside tx_power_dbm. null is free space's: 40.05 (b), 46.68 (a) or 47.86 (p).
    reference_loss_db: Annotated[Number, Field(ge=0, le=150)] | None = None
    path_loss_exponent: Annotated[Number, Field(ge=1, le=10)] | None = None  # null is 3
    # Fading, drawn for each frame and receiver: from 0.5, and 1 is Rayleigh's. 0 or null is none.
    nakagami_m: Annotated[Number, Field(ge=0, le=1000)] | None = None
    noise_figure_db: Annotated[Number, Field(ge=0, le=50)] | None = None  # null is 7
    # The least power at which a preamble is detected. null is -82.
    sensitivity_dbm: Annotated[Number, Field(ge=-100, le=-30)] | None = None

    RATES: ClassVar[tuple[float, ...]]  # in Mb/s, ascending
    MANDATORY: ClassVar[tuple[float, ...]]
    DATA_RATE: ClassVar[float]  # unless one is given
    WIDTH_MHZ: ClassVar[int] = 20
    FREE_SPACE_DB: ClassVar[float]
    FRAME_S: ClassVar[float]  # of a preamble and 64 bytes of headers, at DATA_RATE

    @model_validator(mode="before")
    @classmethod
    def _resolved(cls, plain: Any) -> Any:
        if not isinstance(plain, dict):
            return plain
        given = {key: value for key, value in plain.items() if value is not None}
        of_power = [key for key in _POWER_KEYS if key in given]
        channel = given.get("channel", "power" if of_power else "disk")
        if channel == "disk" and of_power:
            raise ValueError(f"{of_power[0]} needs channel=power; the disk has only scenario.range_m")
        if "reference_loss_db" in given and "tx_power_dbm" not in given:
            raise ValueError("reference_loss_db needs tx_power_dbm; without that, the range sets the power")
        defaults = _POWER_DEFAULTS if channel == "power" else {}
        loss = {"reference_loss_db": cls.FREE_SPACE_DB} if "tx_power_dbm" in given else {}
        return plain | defaults | loss | given | {"channel": channel}

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not (power := self.power):
            return self
        if 0 < power.nakagami_m < 0.5:
            raise ValueError("nakagami_m is 0 for no fading, or else at least 0.5")
        if (margin_db := -10 * math.log10(power.noise)) < DETECTION_DB:
            raise ValueError(
                f"sensitivity_dbm must be {DETECTION_DB} dB above the noise, and with this "
                f"noise_figure_db it is {margin_db:.1f}"
            )
        if self.range_m is not None and not 1 <= self.range_m <= 1e6:
            raise ValueError(f"tx_power_dbm gives a range of {self.range_m:g} m; expected 1 m to 1,000 km")
        return self

    @property
    def power(self) -> Power | None:
        """None on the disk."""
        if self.channel != "power":
            return None
        exponent, nakagami_m, figure_db, sensitivity_dbm = (getattr(self, key) for key in _POWER_DEFAULTS)
        width = self.WIDTH_MHZ / 20
        noise, floor = (
            width * 10 ** ((dbm - sensitivity_dbm) / 10) for dbm in (THERMAL_DBM + figure_db, FLOOR_DBM)
        )
        return Power(exponent, nakagami_m, noise, width, floor)

    @property
    def range_m(self) -> float | None:
        """At which the mean of a given power falls to the sensitivity, to the millimetre."""
        if self.tx_power_dbm is None:
            return None
        values = vars(self)
        budget_db = self.tx_power_dbm - values["reference_loss_db"] - values["sensitivity_dbm"]
        return float(round(10 ** (budget_db / 10 / values["path_loss_exponent"]), 3))

    @classmethod
    def default_rates(cls) -> dict[str, float]:
        """By the keys of a network."""
        return {"data_rate_mbps": cls.DATA_RATE, "broadcast_rate_mbps": cls.RATES[0]}

    def ack_rate(self, mbps: float) -> float:
        """The highest mandatory one that is no higher than the frame's."""
        return max(rate for rate in self.MANDATORY if rate <= mbps)

    def check_rate(self, key: str, mbps: float) -> None:
        if mbps not in self.RATES:
            rates = ", ".join(f"{rate:g}" for rate in self.RATES)
            others = [f"phy={each.KIND}" for each in Phy.__subclasses__() if mbps in each.RATES]
            hint = f"; {mbps:g} needs {' or '.join(others)}" if others else f", found {mbps:g}"
            raise InputError(f"{key}: expected one of 802.11{self.KIND[-1]}'s rates ({rates}){hint}")


class Dot11b(Phy, kind="80211b"):
    RATES = MANDATORY = (1.0, 2.0, 5.5, 11.0)
    DATA_RATE = 11.0
    FREE_SPACE_DB = 40.05  # 2.4 GHz
    FRAME_S = 240e-6


class Dot11a(Phy, kind="80211a"):
    RATES = (6.0, 9.0, 12.0, 18.0, 24.0, 36.0, 48.0, 54.0)
    MANDATORY = (6.0, 12.0, 24.0)
    DATA_RATE = 6.0
    FREE_SPACE_DB = 46.68  # 5.15 GHz
    FRAME_S = 105e-6


class Dot11p(Phy, kind="80211p"):
    RATES = (3.0, 4.5, 6.0, 9.0, 12.0, 18.0, 24.0, 27.0)
    MANDATORY = (3.0, 6.0, 12.0)
    DATA_RATE = 6.0
    WIDTH_MHZ = 10
    FREE_SPACE_DB = 47.86  # 5.9 GHz
    FRAME_S = 125e-6


DEFAULT_PHY = Dot11b.option()  # of a run that chooses none
