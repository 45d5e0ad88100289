"""From a `spec.Plot` to a `drawing.chart.Chart`, whose `table` is the figure's data. Nothing here draws.

source = Source.of(Results(folder))  # or Source.open(path), for any archive
layout = resolve(source, Plot(y="delay"))  # layout.plot says what went where
chart = kinds.chart_of(layout)
"""
