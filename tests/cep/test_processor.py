from dcep.cep.processor import Processor

from dcep.cep.buffer import Parcel
from dcep.cep.events import Event, Reading
from dcep.cep.splitting import compile_query
from dcep.units import NEVER


class Bench:
    """The root operator of a query. Events are known by their times."""

    def __init__(self, query, wait):
        self.discarded = []
        self.processor = Processor(
            compile_query(query)[-1], wait, lambda e, why: self.discarded.append((e.end_ns, why))
        )

    def event(self, side, sequence, time, now=0, progress=None):
        event = Event.of_reading(Reading(time, time, "A", sequence, {"value": 0}))
        return self.times(
            self.processor.receive(side, Parcel(sequence, event, time if progress is None else progress), now)
        )

    def marker(self, side, sequence, progress):
        return self.times(self.processor.receive(side, Parcel(sequence, None, progress), 0))

    def times(self, matches):
        return [[event.end_ns for event in match] for match in matches]


def test_an_event_waits_until_every_input_has_passed_it():
    bench = Bench("A | B", NEVER)
    assert bench.event(0, 0, time=5) == []
    assert bench.marker(1, 0, progress=4) == []
    assert bench.marker(1, 1, progress=5) == [[5]]


def test_progress_that_overtook_an_event_does_not_count_yet():
    bench = Bench("A -> B", NEVER)
    assert bench.marker(0, 1, progress=NEVER) == []
    assert bench.event(1, 0, time=9) == []
    assert bench.event(0, 0, time=3) == [[3, 9]]


def test_a_finite_buffer_releases_at_its_deadline_and_takes_older_events_along():
    bench = Bench("A | B", wait=100)
    assert bench.event(0, 2, time=9, now=1000) == []
    assert bench.event(0, 1, time=7, now=1050) == []
    assert bench.processor.buffer.deadline_ns == 1100
    assert bench.times(bench.processor.wake(1099)) == []
    assert bench.times(bench.processor.wake(1100)) == [[7], [9]]
    assert bench.processor.buffer.deadline_ns == NEVER
    assert bench.processor.buffer.progress_ns == 8  # another event of time 9 would not be late


def test_a_late_event_is_dropped_but_a_simultaneous_one_is_not_late():
    bench = Bench("A & B", wait=0)
    assert bench.event(0, 0, time=5) == []
    assert bench.event(1, 0, time=4) == []
    assert bench.event(1, 1, time=5) == [[5, 5]]
    assert bench.discarded == [(4, "late")]


def test_or_fires_on_a_late_event():
    bench = Bench("A | B", wait=0)
    fired = [
        bench.event(side, sequence, time)
        for side, sequence, time in [(0, 0, 1), (0, 1, 3), (1, 0, 1), (1, 1, 3)]
    ]
    assert fired == [[[1]], [[3]], [[1]], []]
    assert bench.discarded == [(3, "merged")]


def test_a_lost_reading_breaks_a_block():
    bench = Bench("A{3}", wait=0)
    fired = [bench.event(0, sequence, time=sequence) for sequence in (0, 1, 3, 4, 5)]
    assert fired == [[], [], [], [], [[3, 4, 5]]]
    assert bench.discarded == [(0, "block_broken"), (1, "block_broken")]


def test_state_is_freed_when_its_window_has_passed():
    bench = Bench("A -> B within 0.00001ms", wait=0)
    for time in range(100):
        bench.event(0, time, time)
    bench.processor.close()
    assert [time for time, why in bench.discarded if why == "still_partial"] == list(range(89, 100))
