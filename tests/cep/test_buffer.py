from dcep.cep.buffer import StreamElement, TupleBuffer
from dcep.cep.events import Event
from dcep.core.units import NEVER


class Bench:
    """A buffer with two inputs. Events are known by their times."""

    def __init__(self, wait, takes_late=False):
        self.buffer, self.late = TupleBuffer(2, wait, takes_late), []

    def event(self, side, sequence, time, now=0):
        if not self.buffer.admit(side, StreamElement(sequence, Event(time, time, time), time), now):
            self.late.append(time)
        return self.due(now)

    def watermark(self, side, sequence, progress):
        self.buffer.admit(side, StreamElement(sequence, None, progress), 0)
        return self.due(0)

    def due(self, now):
        return [held.end_ns for held in self.buffer.release(now)]


def test_an_event_waits_until_every_input_has_passed_it():
    bench = Bench(NEVER)
    assert bench.event(0, 0, time=5) == []
    assert bench.watermark(1, 0, progress=4) == []
    assert bench.watermark(1, 1, progress=5) == [5]


def test_progress_that_overtook_an_event_does_not_count_yet():
    bench = Bench(NEVER)
    assert bench.watermark(0, 1, progress=NEVER) == []
    assert bench.event(1, 0, time=9) == []
    assert bench.event(0, 0, time=3) == [3, 9]


def test_a_finite_buffer_releases_at_its_deadline_and_takes_older_events_along():
    bench = Bench(wait=100)
    assert bench.event(0, 2, time=9, now=1000) == []
    assert bench.event(0, 1, time=7, now=1050) == []
    assert bench.buffer.deadline_ns == 1100
    assert bench.due(1099) == []
    assert bench.due(1100) == [7, 9]
    assert bench.buffer.deadline_ns == NEVER
    assert bench.buffer.progress_ns == 8  # another event of time 9 would not be late


def test_a_late_event_is_dropped_but_a_simultaneous_one_is_not_late():
    bench = Bench(wait=0)
    assert [bench.event(0, 0, time=5), bench.event(1, 0, time=4), bench.event(1, 1, time=5)] == [[5], [], [5]]
    assert bench.late == [4]


def test_one_that_takes_late_events_releases_them_at_once():
    bench = Bench(wait=100, takes_late=True)
    assert (bench.event(0, 0, time=5), bench.due(100)) == ([], [5])
    assert bench.event(1, 0, time=4, now=101) == [4]
