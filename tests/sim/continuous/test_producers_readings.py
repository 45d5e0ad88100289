"""The readings of streams with many producers."""

import pickle
from collections import Counter, defaultdict

import numpy as np
import polars as pl
import pytest

from dcep.cep.reference import Reference
from dcep.core.movement import Movement
from dcep.core.randomness import Stream
from dcep.core.readings import values_of
from dcep.core.units import NEVER, SECOND
from dcep.errors import InputError
from dcep.scenario.producers import present
from dcep.sim.continuous.readings import run_readings
from dcep.sim.recorder import Recorder, record_readings
from tests.support import config, warnings_of

NAN = float("nan")
STAYS = {"car1": (0, 100), "car2": (20, 60), "car3": (50, 100), "sink": (0, 100)}
TENS = """
from dcep import Stream, Workload

class Tens(Workload):
    def length_s(self, demand): return 100
    def size(self, demand): return 10
    def samples(self, demand, seed):
        return [(at * 10**10, "A", {"value": Stream(seed, "level").uniform()}) for at in range(10)]
"""


def cars(tmp_path, stays=STAYS, sources="{A:'car*'}"):
    """Each drives east at 1 m/s, on a line of its own."""
    rows = [f"{t},{car},{t},{y}" for y, (car, span) in enumerate(stays.items()) for t in span]
    (tmp_path / "cars.csv").write_text("\n".join(["time,node,x,y", *rows]))
    phases = "scenario.warmup_s=0", "scenario.subscription_s=0"
    roles = "scenario.sink=sink", f"scenario.sources={sources}"
    return "scenario=trace", f"scenario.trace={tmp_path}/cars.csv", "network=ideal", *phases, *roles


def taken(*overrides):
    run = config(*overrides)
    return run_readings(run, run.roles(), run.scenario.checked_movement(run.seed, run.duration_s))


def by_producer(readings):
    found = defaultdict(list)
    for reading in readings:
        found[reading.attributes.get("producer")].append(reading)
    return found


def test_presence_follows_the_jumps_to_and_from_nowhere():
    away = [(1, NAN, NAN), (1, 0, 0), (2, 5, 0), (2, NAN, NAN), (4, NAN, NAN), (4, 9, 0), (6, 9, 0)]
    never, placeless = [(0, NAN, NAN), (9, NAN, NAN)], [(0, NAN, NAN)]
    instant = [(3, NAN, NAN), (3, 0, 0), (3, NAN, NAN)]
    movement = Movement.from_tracks([away, never, placeless, instant, [(5, 0, 0), (7, 1, 1)]])
    assert [present(movement, node) for node in range(5)] == [
        [(SECOND, 2 * SECOND), (4 * SECOND, NEVER)],
        [],
        [(0, NEVER)],
        [],
        [(0, NEVER)],
    ]


def test_labels_that_spell_one_number_stay_apart():
    assert values_of(["7", "car", "1.1", "1.10", "08"]) == [7.0, "car", 1.1, "1.10", 8.0]


def test_many_draws_are_those_of_one_at_a_time():
    one = Stream(1, "test")
    assert Stream(1, "test").uniforms(50).tolist() == [one.uniform() for _ in range(50)]


@pytest.mark.parametrize("workload", ["periodic", "poisson", "bursty"])
def test_each_producer_reads_at_the_rate_while_it_is_there(tmp_path, workload):
    own = f"workload={workload}", "workload.duration_s=100", "workload.period_s=0.1", "query.text=A"
    own += ("workload.burst_s=0.1", "workload.pause_s=0.1") * (workload == "bursty")
    readings = taken(*cars(tmp_path), *own)
    assert [each.id for each in readings] == list(range(len(readings)))
    assert readings == sorted(readings, key=lambda each: (each.time_ns, each.producer))
    for node, (car, of_car) in enumerate(sorted(by_producer(readings).items())):
        start_s, end_s = STAYS[car]
        assert len(of_car) == pytest.approx(10 * (end_s - start_s), rel=0 if workload == "periodic" else 0.2)
        for sequence, each in enumerate(of_car):
            assert start_s <= each.time_ns / SECOND < end_s
            assert (each.producer, each.sequence, each.attributes["y"]) == (node, sequence, node)
            assert each.attributes["x"] == pytest.approx(each.time_ns / SECOND)
        parts = sorted(int(each.attributes["value"] / 100 * len(of_car)) for each in of_car)
        assert parts == list(range(len(of_car)))
    fewer = by_producer(taken(*cars(tmp_path, sources="{A:[car2]}"), *own))
    assert [each[1:] for each in fewer["car2"]] == [each[1:] for each in by_producer(readings)["car2"]]


def test_a_single_source_names_itself_only_if_asked(tmp_path):
    own = *cars(tmp_path, sources="{A:'car*',B:car1}"), "workload=periodic", "workload.staggered=false"
    readings = taken(*own, "query.text=A & B")
    assert [(each.stream, each.producer) for each in readings[:2]] == [("A", 0), ("B", None)]
    assert readings[1].attributes.keys() == {"value"}
    assert taken(*own, 'query.text=B[producer == "car1"]')[0].attributes["producer"] == "car1"
    with pytest.raises(InputError, match='compare it as in producer == "car1"'):
        config(*own, "query.text=A[producer > 3]")


def test_rounds_are_dealt_whole_to_those_that_stay(tmp_path):
    text = "query.text=A[value > 50]{3} as a -> B as b within 5s"
    own = *cars(tmp_path, sources="{A:'car*',B:'car*'}"), "workload.rounds=24", text
    readings = taken(*own)
    assert len(readings) == 96 and len(Reference(config(*own).query.tree, readings).events) == 24
    assert len({(each.time_ns // (4 * SECOND), each.producer) for each in readings}) == 24
    for car, of_car in by_producer(readings).items():
        assert all(STAYS[car][0] <= each.time_ns / SECOND < STAYS[car][1] for each in of_car)
    assert len(by_producer(readings)) == 3


def test_rounds_pass_a_filter_that_also_names_a_producer(tmp_path):
    own = *cars(tmp_path), 'query.text=A[value > 50 and producer == "car1"]', "workload.rounds=10"
    assert len(Reference(config(*own).query.tree, taken(*own)).events) == 10


@pytest.mark.parametrize(
    "header", ["time,node,value", "time,producer,value", "time,stream,producer,value"], ids=len
)
def test_a_sensor_file_says_who_took_each_reading(tmp_path, header):
    rows = [(0, "car1", 1), (10, "car2", 2), (30, "car2", 3), (30, "car1", 4), (40, "bus", 5)]
    lines = [f"{time},{'A,' * ('stream' in header)}{car},{value}" for time, car, value in rows]
    (tmp_path / "read.csv").write_text("\n".join([header, *lines]))
    own = *cars(tmp_path), "workload=trace", f"workload.trace={tmp_path}/read.csv", "query.text=A"
    found = [(each.attributes["producer"], each.attributes["value"]) for each in taken(*own)]
    assert found == [("car1", 1), ("car1", 4), ("car2", 3)]
    assert any("1 of the producers of A have no readings" in each for each in warnings_of(*own))
    with pytest.raises(InputError, match="has readings of none"):
        config(*own, "scenario.sources={A:[car3]}")


def test_a_plug_in_gives_each_producer_its_own(tmp_path, monkeypatch):
    (tmp_path / "config/workload").mkdir(parents=True)
    (tmp_path / "config/workload/tens.py").write_text(TENS)
    monkeypatch.chdir(tmp_path)
    found = by_producer(taken(*cars(tmp_path), "workload=tens", "query.text=A"))
    assert [each.time_ns // SECOND for each in found["car2"]] == [20, 30, 40, 50]
    assert len({each.attributes["value"] for own in found.values() for each in own}) == 3


def test_the_limit_counts_only_those_that_are_there(tmp_path):
    stays = {f"car{n}": (300 * n, 300 * n + 300) for n in range(10)} | {"sink": (0, 3000)}
    own = *cars(tmp_path, stays), "workload=periodic", "workload.duration_s=3000", "query.text=A"
    config(*own, "workload.period_s=0.002")
    with pytest.raises(InputError, match="at most 2,000,000 readings"):
        config(*own, "workload.period_s=0.001")


def test_what_is_made_for_one_source_is_refused(tmp_path):
    with pytest.raises(InputError, match="one node subscribes"):
        config(*cars(tmp_path), "workload=proximity", "proximity=warning", "continuous=true", "query.text=A",
               "workload.subjects={A:warning}")  # fmt: skip
    with pytest.raises(InputError, match="one source a stream"):
        config(*cars(tmp_path), "workload=poisson", "query=generated", "query.complexity=1")


def test_rows_are_logged_and_copied_as_dicts_are(tmp_path):
    attributes = "workload.attributes={tag:{among:[1,red,'12345678901234567']}}"
    own = *cars(tmp_path, sources="{A:'car*',B:car1}"), "workload=poisson", attributes
    readings = taken(*own, "workload.duration_s=100", "query.text=A & B")
    copies = pickle.loads(pickle.dumps(readings))
    assert copies == readings and Counter(type(each.attributes) for each in copies).keys() == {dict}

    def logged(readings):
        chunks = defaultdict(list)
        record_readings(Recorder(lambda table, rows: chunks[table].append(rows)), readings, lambda _: 9)
        return {table: pl.concat(each).rows() for table, each in chunks.items()}

    assert logged(readings) == logged(copies)
    nodes = np.array([row[2] for row in logged(readings)["readings"]])
    assert nodes.tolist() == [9 if each.stream == "B" else each.producer for each in readings]
