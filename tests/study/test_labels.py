"""A label is the text that the user wrote, wherever it is given."""

from pathlib import Path

import pytest

from dcep.study.compose import composed
from dcep.study.overrides import as_overrides, one_value_each
from dcep.study.yaml_files import read_yaml

LABELS = ["1_0", "007", "1e3", "1.50", "true", "null", "0x10", "on", "+7", "-0", "inf", ".5"]
# As Hydra and YAML both read them, with @ for the label.
PLACES = {
    "scenario": "{sink: @, sources: {A: @}, nodes: [@], sources_at: {@: [1.5, 2]}, columns: {node: @}}",
    "query": "{sink: @, start_s: 1.5}",
    "queries": "{others: [{sink: @, start_s: 1.5}], share: true}",
    "constraints": "{capacities: {@: null}, pinned: {2: @}}",
    "resources": "{batteries: {@: 1.5, sink: 1.5}}",
    "faults": "{scripted: [{node: @, other: @, at_s: 1.5, for_s: null}]}",
    "workload": "{streams: {A: @}, nodes: {A: @}, subjects: {A: @}, value: @}",
    "placement": "{areas: [[@]], ferries: [@]}",
    "proximity": "{subject: @, producers: [@], others: [{consumers: [@]}], discovery_ranges: {@: 1.5}}",
    "mobile_query": "{consumers: [@], sensors: [@], brokers: [@], reuse: true}",
    "exclude": "{query.sink: [@], buffer_s: 1.5}",
}


def written(label):
    """null says that there is none where it can, so there it needs its quotes."""
    places = PLACES
    for key in ("sink: @", "sink: [@", "other: @", "value: @") if label == "null" else ():
        places = {name: text.replace(key, key.replace("@", "'@'")) for name, text in places.items()}
    return {name: text.replace("@", label) for name, text in places.items()}


def as_yaml(places):
    return "".join(f"{name}: {text}\n" for name, text in places.items())


@pytest.mark.parametrize("label", LABELS)
def test_in_overrides_and_studies(tmp_path, label):
    (tmp_path / "quoted.yaml").write_text(as_yaml(PLACES).replace("@", f"'{label}'"))
    (tmp_path / "bare.yaml").write_text(as_yaml(written(label)))
    meant = read_yaml(tmp_path / "quoted.yaml", "keys")
    assert meant["faults"]["scripted"] == [{"node": label, "other": label, "at_s": 1.5, "for_s": None}]
    assert read_yaml(tmp_path / "bare.yaml", "keys") == meant
    assert one_value_each(f"{name}={text}" for name, text in written(label).items()) == meant
    assert one_value_each(as_overrides(meant)) == meant


def test_as_the_last_part_of_a_key():
    values = one_value_each(["constraints.capacities.1_0=3", "constraints.pinned.2=1_0", "query.sink=null"])
    assert values == {"constraints.capacities.1_0": 3, "constraints.pinned.2": "1_0", "query.sink": None}


def test_in_a_projects_options(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("config/query").mkdir(parents=True)
    Path("config/query/mine.yaml").write_text(
        "# @package _global_\nquery:\n  text: A\n  sink: &sink 010\n  start_s: 1e1\n"
        f"constraints:\n  pinned: {{1: *sink}}\n  capacities: {{{', '.join(f'{x}: 1' for x in LABELS)}}}\n"
    )
    plain = composed({"query": "mine"})
    assert (plain["query"]["sink"], plain["query"]["start_s"]) == ("010", 10)
    assert plain["constraints"]["pinned"] == {1: "010"} and list(plain["constraints"]["capacities"]) == LABELS
