"""format=bus_log: a trace format of your own. Try it: dcep trace info traces/buses.jsonl"""

import json

from dcep import TraceFormat


class BusLog(TraceFormat):
    """A JSON object on each line, with a bus, a time and, if it had a fix, where it was."""

    holds = "positions"  # rows of (node, time, x, y); or "contacts", or "readings"
    coordinates = "degrees"  # so x is the longitude
    sample = "traces/buses.jsonl"  # for `dcep conform bus_log`

    def recognises(self, head):
        return any('"bus":' in line for line in head.lines[:10])

    def read(self, file):
        for line in file:  # dcep unpacks and decodes it, and names the line in any error
            report = json.loads(line)
            if report["lat"] is None:
                file.warn("reports have no fix, and were skipped")
            else:
                yield report["bus"], report["time"], report["lon"], report["lat"]
