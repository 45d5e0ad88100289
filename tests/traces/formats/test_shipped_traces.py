"""The readers against what setdest and SUMO themselves say about the movement they made."""

import gzip
import math
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from dcep.locations import ROOT
from dcep.traces.reading import read_trace
from tests.traces.formats.text_files import at

TRACES = ROOT / "traces"
RANGE_M = 250  # setdest's own


@pytest.mark.slow
def test_hop_counts_are_those_of_setdest():
    path = TRACES / "setdest_30.ns2"
    movement = read_trace(path).content
    pattern = r'(?:at (\S+) ")?\$god_ set-dist (\d+) (\d+) (\d+)'
    changes = [(float(time or 0), *map(int, rest)) for time, *rest in re.findall(pattern, path.read_text())]
    assert movement.nodes == 30 and len(changes) > 3000
    hops = np.zeros((30, 30))
    for (time, a, b, count), (next_time, *_) in zip(changes, [*changes[1:], (400,)], strict=True):
        was_link, hops[a, b], hops[b, a] = hops[a, b] == 1, count, count
        if time and was_link != (count == 1):
            distance = math.dist(movement.position(a, time), movement.position(b, time))
            assert distance == pytest.approx(RANGE_M, abs=1e-6)
        if next_time > time:
            places = np.array([movement.position(node, (time + next_time) / 2) for node in range(30)])
            links = np.linalg.norm(places[:, None] - places, axis=2) <= RANGE_M
            assert np.array_equal(shortest_path(links, unweighted=True), hops)


def test_presence_and_speeds_are_those_of_sumo():
    path = TRACES / "sumo_grid.xml.gz"
    trace = read_trace(path)
    assert (trace.content.nodes, trace.start_s, trace.end_s, trace.warnings) == (40, 0, 400, ())
    lanes, compared = {}, 0
    for step in ElementTree.fromstring(gzip.decompress(path.read_bytes())):
        time = float(step.get("time"))
        places = {label: place for label in trace.content.labels if (place := at(trace, label, time))}
        assert places == {node.get("id"): (float(node.get("x")), float(node.get("y"))) for node in step}
        for vehicle in step.iter("vehicle"):
            label, lane = vehicle.get("id"), vehicle.get("lane")
            if lanes.get(label) == lane and not lane.startswith(":"):  # a straight road, not a junction
                speed = 2 * math.dist(at(trace, label, time - 0.5), places[label])
                assert speed == pytest.approx(float(vehicle.get("speed")), abs=0.02)
                compared += 1
            lanes[label] = lane
    assert compared > 5000
