"""What a run of a case comes to, in the same terms for both simulators."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dcep.errors import InputError
from dcep.sim.validation.cases import Case, read_json

Result = dict[str, Any]

# How a datagram can end. The last is one that was still under way when the run ended.
FATES = (
    "delivered",
    "no_route_source",
    "no_route_relay",
    "retry_out_of_range",
    "retry_in_range",
    "queue_expired",
    "queue_full",
    "loop_to_source",
    "ttl_expired",
    "unknown",
)


def _percentile(ascending: NDArray[Any], percent: int) -> float:
    """To the last bit NumPy's, which takes a tenth of a small replay's time."""
    place, beyond = divmod((len(ascending) - 1) * (percent / 100), 1)
    low, high = (float(ascending[min(int(place) + i, len(ascending) - 1)]) for i in (0, 1))
    return low + (high - low) * beyond if beyond < 0.5 else high - (high - low) * (1 - beyond)


def summarise(case: Case, fate: NDArray[Any], delay_s: NDArray[Any], hops: NDArray[Any]) -> Result:
    """Each array has an item per datagram. `fate` indexes FATES; the others count only for deliveries."""
    delivered = fate == FATES.index("delivered")
    sources = case.traffic[:, 1]
    sent = np.bincount(sources).tolist()
    arrived = np.bincount(sources[delivered], minlength=len(sent)).tolist()
    delays_s = np.sort(delay_s[delivered])
    count = len(delays_s)
    lost = np.bincount(fate, minlength=len(FATES))[1:].tolist()
    return {
        "delivery_ratio": count / len(fate) if len(fate) else None,
        "delivery_by_source": {str(node): arrived[node] / own for node, own in enumerate(sent) if own},
        **{f"delay_p{n}_s": _percentile(delays_s, n) if count else None for n in (50, 90, 99)},
        "mean_hops": int(hops[delivered].sum()) / count if count else None,
        "lost_by_cause": dict(zip(FATES[1:], lost, strict=True)),
    }


def mean(values: Sequence[Any]) -> Any:
    """Of results, key by key, over the runs that had something to measure."""
    if isinstance(values[0], dict):
        return {key: mean([value[key] for value in values]) for key in values[0]}
    known = [value for value in values if value is not None]
    return math.fsum(known) / len(known) if known else None


def rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    return round(value, 6) if isinstance(value, float) else value


def recorded_runs(folder: Path) -> dict[int, Result]:
    """ns-3's results by run number, from the case's `ns3.json`."""
    path = folder / "ns3.json"
    try:
        return {int(run): dict(result) for run, result in read_json(path)[0]["runs"].items()}
    except (AttributeError, KeyError, TypeError, ValueError):
        raise InputError(f"{path}:1: expected 'runs', an object from run number to result") from None
