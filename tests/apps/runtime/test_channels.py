"""An output channel, on a clock that the test moves."""

from itertools import count

from dcep.apps.runtime.channels import OutputChannel, Position
from dcep.apps.runtime.deployment import Deployment, Parts
from dcep.apps.runtime.messages import QuerySpec
from dcep.cep.events import Event
from dcep.cep.limits import Limits
from dcep.core.units import NEVER, SECOND
from dcep.net.stack import Stack
from tests.apps.continuous.stage import Notes, prompt
from tests.support import readings


class Producer:
    def __init__(self, **options):
        parts, self.sent = Parts(), []
        self.stack = Stack(prompt(), Notes(), ["0"], 1, parts.resources)
        deployment = Deployment(parts, None, 1, NEVER, True, Limits(), count())
        self.channel = OutputChannel(self.stack.nodes[0], deployment, self.send, False, **options)

    def send(self, delivery):
        element = delivery.element
        numbers = {port.query: element.sequence - first for port, first in delivery.taps}
        progress = "end" if element.progress_ns == NEVER else element.progress_ns / SECOND
        self.sent.append((self.stack.clock.now / SECOND, numbers if element.event else "watermark", progress))

    def attach(self, query, from_s=0, position=None):
        spec = QuerySpec(query, None, round(from_s * SECOND))
        self.channel.attach([spec.port(1)], spec, None, position or Position())

    def at(self, time_s, action, *arguments):
        self.stack.clock.after(round(time_s * SECOND), action, *arguments)

    def publish(self, time_s, event=False):
        events = [Event.of_reading(each) for each in readings([(time_s, "A", 0)] * event)]
        self.at(time_s, self.channel.publish, events, round(time_s * SECOND))

    def run(self):
        self.stack.run(100 * SECOND)
        return self.sent


def test_progress_rides_on_events_and_else_waits_for_the_interval():
    producer = Producer()
    producer.attach(0)
    producer.publish(1, event=True)
    producer.publish(1.25)
    producer.publish(1.5)
    producer.at(2.5, producer.channel.publish, [], NEVER)
    assert producer.run() == [(1, {0: 0}, 1), (2, "watermark", 1.5), (2.5, "watermark", "end")]


def test_urgent_progress_is_told_at_once():
    producer = Producer(urgent_ns=SECOND * 3 // 2)
    producer.attach(0)
    for time_s in 1, 1.25, 1.5:
        producer.publish(time_s)
    assert producer.run() == [(1, "watermark", 1), (1.5, "watermark", 1.5)]


def test_each_port_counts_from_where_it_joined_and_nothing_goes_before_its_start():
    producer = Producer()
    producer.attach(0, from_s=2)
    producer.at(2.5, producer.attach, 1, 2)
    producer.at(2.5, producer.attach, 2, 2, Position(sequence=7))
    for time_s in 1, 2, 3:
        producer.publish(time_s, event=True)
    assert producer.run() == [(2, {0: 0}, 2), (3, {0: 1, 1: 0, 2: 7}, 3)]
