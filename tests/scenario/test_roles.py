import math

import pytest

from dcep.errors import InputError
from dcep.study.compose import run_config

CLASSES = {"vehicle": {"nodes": "2?"}, "roadside_unit": {"at": [[1, 2], [3, 4]]}, "cloud": {"count": 1}}


def config(**keys):
    return run_config({"scenario.classes": CLASSES} | {f"scenario.{key}": each for key, each in keys.items()})


def test_classes_name_nodes_and_add_them():
    chosen = config(sink="cloud")
    roles, movement = chosen.roles(), chosen.scenario.checked_movement(1, 10)
    assert roles.labels[29:] == movement.labels[29:] == ("29", "cloud", "rsu0", "rsu1")
    assert roles.classes == {"cloud": (30,), "roadside_unit": (31, 32), "vehicle": tuple(range(20, 30))}
    assert roles.sink == 30
    assert movement.position(32, 5) == (3, 4) and math.isnan(movement.position(30, 5)[0])


def test_only_a_label_is_a_single_source():
    roles = config(sources={"A": [9, 8], "B": "vehicle", "C": 7, "D": "rsu*", "E": [7]}).roles()
    assert roles.sources == {"C": 7, "F": 6}
    assert roles.producers == {"A": (8, 9), "B": tuple(range(20, 30)), "D": (31, 32), "E": (7,)}


def test_a_run_without_these_keys_does_not_store_them():
    assert not {"sink", "sources", "classes"} & run_config({}).identity()["scenario"].keys()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sources": {"A": "truck"}}, "scenario.sources.A: .*'truck'.* cloud, roadside_unit, vehicle"),
        ({"sources": {"A": []}}, "scenario.sources.A: expected at least one"),
        ({"sink": "vehicle"}, "scenario.sink: 'vehicle' names 10 nodes"),
        ({"classes": {"a": {"nodes": 1}, "b": {"nodes": "?"}}}, "classes.b.nodes: node 1 is of the class a"),
        ({"classes": {"7": {"count": 1}}}, "classes.7: would add the node 7"),
    ],
)
def test_bad_names(keys, message):
    with pytest.raises(InputError, match=message):
        config(**keys)
