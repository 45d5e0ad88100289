from dcep.cep.buffer import NO_PROGRESS, Channel, OrderedChannel, Sightings, StreamElement, TupleBuffer
from dcep.cep.events import Event
from dcep.core.units import NEVER
from tests.support import readings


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


def element(sequence, time):
    return StreamElement(sequence, Event(time, time, time), time)


def progress(channel, *elements):
    return [channel.note(each) or channel.progress_ns for each in elements]


def test_a_channel_progresses_only_over_an_unbroken_run():
    channel = Channel()
    elements = element(0, 10), element(2, 30), element(4, 50), element(1, 20), element(3, 40)
    assert progress(channel, *elements) == [10, 10, 10, 30, 50]
    assert channel.next == 5


def test_an_unnumbered_watermark_waits_for_the_elements_before_it_and_leaves_no_gap():
    channel = Channel()
    early, due, stale = (StreamElement(1, None, time, numbered=False) for time in (15, 17, 12))
    assert progress(channel, early, element(0, 10), due, stale) == [NO_PROGRESS, 15, 17, 17]
    assert progress(channel, element(1, 20)) == [20]


def test_an_ordered_channel_gives_events_in_the_order_of_sending():
    channel = OrderedChannel()
    elements = element(2, 30), element(0, 10), StreamElement(1, None, 20), element(3, 40)
    assert [[event.id for event in channel.take(each)] for each in elements] == [[], [10], [30], [40]]


def test_an_ordered_channel_goes_on_past_the_events_that_it_lost():
    channel = OrderedChannel()
    channel.take(element(1, 20))
    assert [event.id for event in channel.lose_events()] == [20]
    assert [event.id for event in channel.take(element(0, 10))] == [10]
    assert (channel.next, channel.progress_ns) == (2, 20)


def test_another_replicas_copy_is_known_by_its_time_rank_and_readings():
    one, other = map(Event.of_reading, readings("A@1 B@1"))
    sightings = Sightings()

    def is_new(id, input, rank=0):
        return sightings.is_new(StreamElement(id, Event(id, 0, 5, inputs=(input,)), 5, rank))

    assert [is_new(7, one), is_new(8, one), is_new(9, other), is_new(10, one, 1)] == [True, False, True, True]


def test_simultaneous_events_leave_by_input_and_then_by_rank():
    buffer = TupleBuffer(2, NEVER)
    for id, (side, sequence, rank) in enumerate([(1, 0, 0), (0, 0, 1), (0, 1, 0)]):
        buffer.admit(side, StreamElement(sequence, Event(id, 5, 5), 5, rank), 0)
    assert [held.event.id for held in buffer.release(0)] == [2, 1, 0]


def test_it_knows_which_input_holds_it_back():
    bench = Bench(NEVER)
    bench.event(0, 0, time=5)
    bench.watermark(1, 0, progress=3)
    assert bench.buffer.laggards() == [(1, 3)]
    awaited = [bench.buffer.awaits(side, element(sequence, 9)) for side, sequence in [(1, 1), (1, 2), (0, 1)]]
    assert awaited == [True, False, False]


def test_skipping_gives_up_older_events_and_their_deadlines():
    bench = Bench(wait=100)
    bench.event(0, 0, time=5, now=0)
    bench.event(0, 1, time=8, now=10)
    assert [held.end_ns for held in bench.buffer.skip_to(5)] == [5]
    assert (bench.buffer.deadline_ns, bench.buffer.released_ns, bench.due(110)) == (110, 5, [8])


def test_a_dropped_event_takes_its_deadline_along():
    bench = Bench(wait=100)
    bench.event(0, 0, time=5, now=0)
    bench.event(0, 1, time=8, now=10)
    bench.buffer.drop(bench.buffer.held[0])
    assert (bench.due(109), bench.due(110)) == ([], [8])
