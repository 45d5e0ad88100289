"""Which function gives the chart of each kind."""

from collections.abc import Callable

from dcep.analysis.drawing.chart import Chart
from dcep.analysis.drawing.gallery import Entry
from dcep.analysis.plots.command import options
from dcep.analysis.plots.distributions import cdf
from dcep.analysis.plots.estimates import estimates, tradeoff, traffic
from dcep.analysis.plots.layout import Layout
from dcep.analysis.plots.losses import losses
from dcep.analysis.plots.over_time import over_time
from dcep.analysis.plots.winners import winners

_KINDS: dict[str | None, Callable[[Layout], Chart]] = {
    **dict.fromkeys(("line", "bar", "ratio"), estimates),
    "cdf": cdf,
    "time": over_time,
    "tradeoff": tradeoff,
    "traffic": traffic,
    "losses": losses,
    "winners": winners,
}


def chart_of(layout: Layout) -> Chart:
    return _KINDS[layout.plot.kind](layout)


def entry_of(name: str, layout: Layout, section: str) -> Entry:
    return Entry(name, chart_of(layout), section, layout.plot.preset, options(layout.plot))
